//! xgboost's JSON model.

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{entry, just_below, parse, truncated, Booster, MAX_FEATURES, MAX_LEVELS, MAX_OUTPUTS};
use crate::error::readable_if;
use crate::link::{Link, Response};
use crate::trees::{Ensemble, Rule, Side, StoredNode, Test, Tree};
use crate::{Error, Model, Result};

#[derive(Deserialize)]
struct Dump<'a> {
    #[serde(borrow)]
    learner: Learner<'a>,
}

#[derive(Deserialize)]
struct Learner<'a> {
    attributes: Attributes,
    #[serde(borrow)]
    gradient_booster: GradientBooster<'a>,
    learner_model_param: Parameters,
    objective: Objective,
}

#[derive(Deserialize)]
struct Attributes {
    best_iteration: Option<String>,
}

#[derive(Deserialize)]
struct Objective {
    name: String,
}

#[derive(Deserialize)]
struct Parameters {
    base_score: String,
    num_class: String,
    num_feature: String,
    num_target: String,
}

/// A dart booster wraps a plain one and weights its trees.
#[derive(Deserialize)]
struct GradientBooster<'a> {
    #[serde(borrow)]
    model: Option<Forest<'a>>,
    #[serde(borrow)]
    gbtree: Option<Box<GradientBooster<'a>>>,
    #[serde(default)]
    weight_drop: Vec<f32>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Forest<'a> {
    /// Left as text, to be parsed in parallel.
    #[serde(borrow)]
    trees: Vec<&'a RawValue>,
    tree_info: Vec<usize>,
    iteration_indptr: Vec<usize>,
}

#[derive(Deserialize)]
struct StoredTree {
    left_children: Vec<i32>,
    right_children: Vec<i32>,
    split_indices: Vec<usize>,
    split_conditions: Vec<f32>,
    default_left: Vec<u8>,
    sum_hessian: Vec<f32>,
    loss_changes: Vec<f32>,
    categories: Vec<usize>,
    categories_nodes: Vec<usize>,
    categories_segments: Vec<usize>,
    categories_sizes: Vec<usize>,
    tree_param: TreeParameters,
}

#[derive(Deserialize)]
struct TreeParameters {
    size_leaf_vector: String,
}

fn from_json<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|fault| Error::unreadable(format!("the model's dump is invalid: {fault}")))
}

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

impl StoredTree {
    fn rule(&self, node: usize) -> Result<Rule> {
        let Ok(at) = self.categories_nodes.binary_search(&node) else {
            return Ok(Rule::AtMost(largest_left_value(entry(&self.split_conditions, node)?)));
        };
        let (start, size) =
            (entry(&self.categories_segments, at)?, entry(&self.categories_sizes, at)?);
        let members =
            self.categories.get(start..start.saturating_add(size)).ok_or_else(truncated)?;
        let last = members.iter().copied().max().unwrap_or(0);
        readable_if(last < MAX_LEVELS, "a split has too many levels")?;
        let mut sides = vec![Side::Left; last + 1];
        members.iter().for_each(|&level| sides[level] = Side::Right);
        Ok(Rule::levels(sides, Side::Left))
    }

    /// The tree, and the feature and gain of each split.
    fn read(&self, output: usize, weight: f32) -> Result<(Tree, Vec<(usize, f64)>)> {
        readable_if(
            parse::<usize>(&self.tree_param.size_leaf_vector)? <= 1,
            "its leaves hold vectors",
        )?;
        let mut gains = vec![];
        let tree = Tree::read(
            self.left_children.len(),
            output..output.saturating_add(1),
            |node, values| {
                let (left, right) =
                    (entry(&self.left_children, node)?, entry(&self.right_children, node)?);
                if left == -1 {
                    values.push(f64::from(entry(&self.split_conditions, node)? * weight));
                    return Ok(StoredNode::Leaf {
                        cover: Some(entry(&self.sum_hessian, node)?.into()),
                    });
                }
                let missing = if entry(&self.default_left, node)? != 0 { left } else { right };
                let test =
                    Test { feature: entry(&self.split_indices, node)?, rule: self.rule(node)? };
                gains.push((test.feature, entry(&self.loss_changes, node)?.into()));
                let children = [left, right, missing].map(|child| child as usize);
                Ok(StoredNode::Split { test, children, surrogates: vec![] })
            },
        )?;
        Ok((tree, gains))
    }
}

fn response(learner: &Learner, n_outputs: usize) -> Result<Response> {
    let (link, margin): (Link, fn(f32) -> f32) = match learner.objective.name.as_str() {
        "reg:squarederror"
        | "reg:squaredlogerror"
        | "reg:absoluteerror"
        | "reg:pseudohubererror"
        | "reg:quantileerror"
        | "binary:logitraw"
        | "rank:pairwise"
        | "rank:ndcg"
        | "rank:map" => (Link::Identity, |score| score),
        "binary:logistic" | "reg:logistic" => {
            (Link::Logistic { slope: 1.0 }, |score| -(1.0 / score - 1.0).ln())
        }
        "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:cox" | "survival:aft" => {
            (Link::Exp, f32::ln)
        }
        "multi:softprob" => (Link::Softmax, |score| score),
        other => return Err(Error::unreadable(format!("the objective {other} is not supported"))),
    };
    let scores = learner.learner_model_param.base_score.trim_matches(['[', ']']).split(',');
    let offsets = scores.cycle().take(n_outputs).map(|score| Ok(margin(parse(score)?).into()));
    Ok(Response {
        single_precision: true,
        ..Response::new(offsets.collect::<Result<_>>()?, 1.0, link)?
    })
}

pub fn read(json: &[u8]) -> Result<Booster> {
    let Dump { learner } = from_json(json)?;
    let Parameters { num_class, num_feature, num_target, .. } = &learner.learner_model_param;
    let n_outputs = parse::<usize>(num_class)?.max(parse(num_target)?);
    let n_features: usize = parse(num_feature)?;
    readable_if(n_features <= MAX_FEATURES && n_outputs <= MAX_OUTPUTS, "the model is too wide")?;
    let response = response(&learner, n_outputs)?;
    let booster = &learner.gradient_booster;
    let forest =
        booster.gbtree.as_deref().unwrap_or(booster).model.as_ref().ok_or_else(truncated)?;
    // Early stopping keeps the later trees, but prediction leaves them out.
    let n_predicting = match &learner.attributes.best_iteration {
        Some(best) => entry(&forest.iteration_indptr, parse::<usize>(best)?.saturating_add(1))?,
        None => forest.trees.len(),
    };
    let (mut trees, gains): (Vec<Tree>, Vec<_>) = (forest.trees.par_iter().enumerate())
        .map(|(at, text)| {
            let weight = booster.weight_drop.get(at).copied().unwrap_or(1.0);
            from_json::<StoredTree>(text.get().as_bytes())?
                .read(entry(&forest.tree_info, at)?, weight)
        })
        .collect::<Result<_>>()?;
    trees.truncate(n_predicting);
    let model = Model::of_trees(Ensemble::new(trees, n_features, n_outputs)?, response)?;
    let mut gain = vec![0.0; n_features];
    for &(feature, split_gain) in gains[..n_predicting.min(gains.len())].iter().flatten() {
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
