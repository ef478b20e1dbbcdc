//! xgboost's binary JSON model.

use rayon::prelude::*;

use super::ubjson::{Numbers, Value};
use super::{boosted, just_below, parse, Booster, MAX_FEATURES, MAX_LEVELS, MAX_OUTPUTS};
use crate::error::readable_if;
use crate::models::additive::{Additive, Term};
use crate::models::link::{Link, Response};
use crate::models::trees::{Rule, Side, StoredNode, Test, Tree};
use crate::{Error, FittedModel, Result};

/// xgboost narrows a value to `f32` and sends it left if it is then below the threshold.
fn largest_left_value(threshold: f32) -> f64 {
    let previous = libm::nextafterf(threshold, f32::NEG_INFINITY);
    let midpoint = (f64::from(previous) + f64::from(threshold)) / 2.0;
    if (midpoint as f32) < threshold {
        midpoint
    } else {
        just_below(midpoint)
    }
}

/// Negative numbers become indices that are out of every range.
fn index(numbers: &Numbers, at: usize) -> Result<usize> {
    Ok(numbers.get(at)? as i64 as usize)
}

/// The rule of the tree's `at`-th categorical split. Its members go right.
fn level_rule(tree: &Value, at: usize) -> Result<Rule> {
    let [start, size] = ["categories_segments", "categories_sizes"].map(|key| tree.number(key, at));
    let (start, size, members) = (start? as usize, size? as usize, tree.numbers("categories")?);
    let mut sides = vec![];
    for member in start..start.saturating_add(size) {
        let level = index(&members, member)?;
        readable_if(level < MAX_LEVELS, "a tree splits on a factor with too many levels")?;
        sides.resize(sides.len().max(level + 1), Side::Left);
        sides[level] = Side::Right;
    }
    Ok(Rule::levels(sides, Side::Left))
}

/// The tree, and the feature and gain of each split.
fn read_tree(tree: &Value, output: usize, weight: f64) -> Result<(Tree, Vec<(usize, f64)>)> {
    let width = parse::<usize>(tree.text(&["tree_param", "size_leaf_vector"])?)?.max(1);
    let vectors = (width > 1).then(|| tree.numbers("leaf_weights")).transpose()?;
    let (lefts, rights) = (tree.numbers("left_children")?, tree.numbers("right_children")?);
    let (features, conditions) =
        (tree.numbers("split_indices")?, tree.numbers("split_conditions")?);
    let (covers, gains) = (tree.numbers("sum_hessian")?, tree.numbers("loss_changes")?);
    let (default_left, categorical) =
        (tree.numbers("default_left")?, tree.numbers("categories_nodes")?);
    let categorical =
        (0..categorical.len()).map(|at| index(&categorical, at)).collect::<Result<Vec<_>>>()?;
    let mut splits = vec![];
    let tree = Tree::read(lefts.len(), output..output.saturating_add(width), |node, values| {
        if lefts.get(node)? == -1.0 {
            // A leaf that holds a vector has its number in place of a right child.
            let (leaves, first) = match &vectors {
                Some(vectors) => (vectors, index(&rights, node)?.saturating_mul(width)),
                None => (&conditions, node),
            };
            for at in 0..width {
                values.push(f64::from((leaves.get(first.saturating_add(at))? * weight) as f32));
            }
            return Ok(StoredNode::Leaf { cover: Some(covers.get(node)?) });
        }
        let rule = match categorical.binary_search(&node) {
            Ok(at) => level_rule(tree, at)?,
            Err(_) => Rule::AtMost(largest_left_value(conditions.get(node)? as f32)),
        };
        let (left, right, feature) =
            (index(&lefts, node)?, index(&rights, node)?, index(&features, node)?);
        let children = [left, right, if default_left.get(node)? != 0.0 { left } else { right }];
        splits.push((feature, gains.get(node)?));
        Ok(StoredNode::Split { test: Test { feature, rule }, children, surrogates: vec![] })
    })?;
    Ok((tree, splits))
}

fn response(learner: &Value, n_outputs: usize) -> Result<Response> {
    let (link, margin): (Link, fn(f32) -> f32) = match learner.text(&["objective", "name"])? {
        "reg:squarederror"
        | "reg:squaredlogerror"
        | "reg:absoluteerror"
        | "reg:pseudohubererror"
        | "reg:quantileerror"
        | "binary:logitraw"
        | "rank:pairwise"
        | "rank:ndcg"
        | "rank:map" => (Link::Identity, |score| score),
        "binary:hinge" => (Link::Step, |score| score),
        "binary:logistic" | "reg:logistic" => {
            (Link::Logistic { slope: 1.0 }, |score| -(1.0 / score - 1.0).ln())
        }
        "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:cox" | "survival:aft" => {
            (Link::Exp, f32::ln)
        }
        // Both have the same margins. R does not ask for the labels that `multi:softmax` gives.
        "multi:softprob" | "multi:softmax" => (Link::Softmax, |score| score),
        other => {
            return Err(Error::unreadable(format!("the objective `{other}` is not supported")))
        }
    };
    let scores =
        learner.text(&["learner_model_param", "base_score"])?.trim_matches(['[', ']']).split(',');
    let offsets = scores.cycle().take(n_outputs).map(|score| Ok(margin(parse(score)?).into()));
    Ok(Response {
        single_precision: true,
        ..Response::new(offsets.collect::<Result<_>>()?, 1.0, link)?
    })
}

/// A linear booster has each feature's weights for all outputs in turn, and then the biases.
fn read_linear(booster: &Value, n_features: usize, mut response: Response) -> Result<Booster> {
    // Its sums are rounded in another order here, which could take one across the step.
    readable_if(
        response.link != Link::Step,
        "it is a linear booster with the objective `binary:hinge`",
    )?;
    let (model, n_outputs) = (booster.get(&["model"])?, response.n_outputs());
    // xgboost starts every output of a linear booster from the first one's base score.
    response.offsets = vec![response.offsets[0]; n_outputs];
    let mut terms = vec![];
    for at in 0..(n_features + 1) * n_outputs {
        let (feature, weight) = (at / n_outputs, model.number("weights", at)?);
        if weight != 0.0 {
            let numeric = if feature < n_features { vec![feature] } else { vec![] };
            let output = at % n_outputs;
            terms.push(Term { output, numeric, factors: vec![], coefficients: vec![weight] });
        }
    }
    let model = FittedModel::new(Additive::new(terms, n_features, n_outputs)?, response)?;
    Ok(Booster { model, gain: vec![], zero_is_missing: vec![false; n_features] })
}

pub fn read(bytes: &[u8]) -> Result<Booster> {
    let dump = Value::parse(bytes)?;
    let learner = dump.get(&["learner"])?;
    let count = |key: &str| parse::<usize>(learner.text(&["learner_model_param", key])?);
    let (n_features, n_outputs) =
        (count("num_feature")?, count("num_class")?.max(count("num_target")?));
    readable_if(
        n_features <= MAX_FEATURES && n_outputs <= MAX_OUTPUTS,
        "the model has too many columns, classes or outcomes",
    )?;
    let (response, booster) = (response(learner, n_outputs)?, learner.get(&["gradient_booster"])?);
    if booster.text(&["name"])? == "gblinear" {
        return read_linear(booster, n_features, response);
    }
    // A dart booster wraps a plain one, and weights its trees.
    let forest = booster.get(&["gbtree"]).unwrap_or(booster).get(&["model"])?;
    let weight = |at: usize| {
        booster.get(&["weight_drop"]).map_or(Ok(1.0), |_| booster.number("weight_drop", at))
    };
    // Early stopping keeps the later trees, but prediction leaves them out.
    let n_predicting = match learner.text(&["attributes", "best_iteration"]) {
        Ok(best) => {
            forest.number("iteration_indptr", parse::<usize>(best)?.saturating_add(1))? as usize
        }
        Err(_) => usize::MAX,
    };
    let (trees, gains): (Vec<Tree>, Vec<_>) =
        (forest.items("trees")?.par_iter().take(n_predicting).enumerate())
            .map(|(at, tree)| {
                read_tree(tree, forest.number("tree_info", at)? as usize, weight(at)?)
            })
            .collect::<Result<_>>()?;
    let model = FittedModel::new(boosted(trees, n_features, n_outputs)?, response)?;
    let mut gain = vec![0.0; n_features];
    for &(feature, split_gain) in gains.iter().flatten() {
        gain[feature] += split_gain;
    }
    Ok(Booster { model, gain, zero_is_missing: vec![false; n_features] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_splits_doubles_as_their_narrowed_values() {
        for threshold in [0.1f32, -2.5, 1.0, 0.0, 3e10, 16_777_218.0] {
            let last = largest_left_value(threshold);
            assert!((last as f32) < threshold);
            assert!(libm::nextafter(last, f64::INFINITY) as f32 >= threshold);
        }
    }
}
