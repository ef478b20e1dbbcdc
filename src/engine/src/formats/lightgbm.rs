//! LightGBM's text model.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{boosted, entry, just_below, parse, truncated, Booster, MAX_FEATURES, MAX_OUTPUTS};
use crate::error::readable_if;
use crate::models::link::{Link, Response};
use crate::models::trees::{Rule, Side, StoredNode, Test, Tree};
use crate::{Error, FittedModel, Result};

/// Values this close to zero count as zero.
const TINY: f64 = 1e-35f32 as f64;

const CATEGORICAL: u8 = 1;
const DEFAULT_LEFT: u8 = 2;
const MISSING_TYPE: u8 = 12;
const MISSING_NONE: u8 = 0;
const MISSING_ZERO: u8 = 4;

/// The `key=value` lines of the header or of one tree.
struct Section<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Section<'a> {
    fn new(text: &'a str) -> Self {
        Self(text.lines().map(|line| line.split_once('=').unwrap_or((line, ""))).collect())
    }

    fn text(&self, key: &str) -> &'a str {
        self.0.get(key).copied().unwrap_or("")
    }

    fn numbers<T: std::str::FromStr>(&self, key: &str) -> Result<Vec<T>> {
        self.text(key).split_ascii_whitespace().map(parse).collect()
    }

    fn link(&self) -> Result<Link> {
        let words: Vec<&str> = self.text("objective").split(' ').collect();
        let slope =
            words.iter().find_map(|word| word.strip_prefix("sigmoid:")).map_or(Ok(1.0), parse)?;
        Ok(match words[0] {
            _ if words.contains(&"sqrt") => Link::SignedSquare,
            "" | "custom" | "regression" | "regression_l1" | "quantile" | "huber" | "fair"
            | "mape" | "lambdarank" | "rank_xendcg" => Link::Identity,
            "poisson" | "gamma" | "tweedie" => Link::Exp,
            "binary" | "multiclassova" | "cross_entropy" => Link::Logistic { slope },
            "cross_entropy_lambda" => Link::Softplus,
            "multiclass" => Link::Softmax,
            other => {
                return Err(Error::unreadable(format!("the objective `{other}` is not supported")))
            }
        })
    }
}

struct SplitFacts {
    feature: usize,
    gain: f64,
    zero_is_missing: bool,
}

fn level_rule(boundaries: &[usize], words: &[u32], set: usize) -> Result<Rule> {
    let range = entry(boundaries, set)?..entry(boundaries, set.saturating_add(1))?;
    let bits = (words.get(range).ok_or_else(truncated)?.iter())
        .flat_map(|word| (0..32).map(move |bit| word >> bit & 1));
    Ok(Rule::levels(
        bits.map(|bit| if bit == 1 { Side::Left } else { Side::Right }).collect(),
        Side::Right,
    ))
}

/// Moves a threshold so that all the values that count as zero take zero's side.
fn threshold_rule(threshold: f64) -> Rule {
    Rule::AtMost(match threshold {
        _ if threshold.abs() > TINY => threshold,
        _ if threshold < 0.0 => just_below(-TINY),
        _ => TINY,
    })
}

fn read_tree(section: &Section, output: usize) -> Result<(Tree, Vec<SplitFacts>)> {
    readable_if(section.text("is_linear") != "1", "its leaves hold linear models")?;
    let features: Vec<usize> = section.numbers("split_feature")?;
    let kinds: Vec<u8> = section.numbers("decision_type")?;
    let [lefts, rights]: [Vec<i32>; 2] =
        [section.numbers("left_child")?, section.numbers("right_child")?];
    let [thresholds, gains, leaf_values, covers] =
        ["threshold", "split_gain", "leaf_value", "leaf_count"]
            .map(|key| section.numbers::<f64>(key));
    let (thresholds, gains, leaf_values, covers) = (thresholds?, gains?, leaf_values?, covers?);
    let (boundaries, words) =
        (section.numbers("cat_boundaries")?, section.numbers("cat_threshold")?);
    // Leaves are numbered after the splits here. In the text, leaf `i` is the child `!i`.
    let n_splits = features.len();
    let id = |child: i32| usize::try_from(child).unwrap_or_else(|_| n_splits + !child as usize);
    let mut facts = vec![];
    let tree = Tree::read(n_splits + leaf_values.len(), output..output + 1, |node, values| {
        if let Some(leaf) = node.checked_sub(n_splits) {
            values.push(entry(&leaf_values, leaf)?);
            return Ok(StoredNode::Leaf { cover: covers.get(leaf).copied() });
        }
        let (kind, threshold, feature) =
            (entry(&kinds, node)?, entry(&thresholds, node)?, features[node]);
        let (rule, missing_goes_left) = match kind & MISSING_TYPE {
            _ if kind & CATEGORICAL != 0 => {
                (level_rule(&boundaries, &words, threshold as usize)?, false)
            }
            MISSING_NONE => (threshold_rule(threshold), threshold >= 0.0),
            _ => (threshold_rule(threshold), kind & DEFAULT_LEFT != 0),
        };
        let zero_is_missing = kind & (MISSING_TYPE | CATEGORICAL) == MISSING_ZERO;
        facts.push(SplitFacts { feature, gain: entry(&gains, node)?, zero_is_missing });
        let (left, right) = (id(entry(&lefts, node)?), id(entry(&rights, node)?));
        let children = [left, right, if missing_goes_left { left } else { right }];
        Ok(StoredNode::Split { test: Test { feature, rule }, children, surrogates: vec![] })
    })?;
    Ok((tree, facts))
}

pub fn read(text: &str) -> Result<Booster> {
    let (text, _) = text.split_once("\nend of trees").ok_or_else(truncated)?;
    let sections: Vec<&str> = text.split("\nTree=").collect();
    let header = Section::new(sections[0]);
    let n_features = parse::<usize>(header.text("max_feature_idx"))?.saturating_add(1);
    let n_outputs: usize = parse(header.text("num_tree_per_iteration"))?;
    readable_if(
        n_features <= MAX_FEATURES && (1..=MAX_OUTPUTS).contains(&n_outputs),
        "the model has too many columns, classes or outcomes",
    )?;
    let (trees, facts): (Vec<Tree>, Vec<_>) = (sections[1..].par_iter().enumerate())
        .map(|(at, text)| read_tree(&Section::new(text), at % n_outputs))
        .collect::<Result<_>>()?;
    let n_rounds =
        if header.0.contains_key("average_output") { trees.len() / n_outputs } else { 1 };
    let ensemble = boosted(trees, n_features, n_outputs)?;
    let response = Response::new(vec![0.0; n_outputs], n_rounds as f64, header.link()?)?;
    let response = Response { link_divides: true, ..response };
    let (mut gain, mut zero_is_missing) = (vec![0.0; n_features], vec![None; n_features]);
    for split in facts.iter().flatten() {
        gain[split.feature] += split.gain;
        let agreed = *zero_is_missing[split.feature].get_or_insert(split.zero_is_missing);
        readable_if(
            agreed == split.zero_is_missing,
            "some splits on a column treat zero as missing, and others do not",
        )?;
    }
    let zero_is_missing = zero_is_missing.iter().map(|flag| *flag == Some(true)).collect();
    Ok(Booster { model: FittedModel::new(ensemble, response)?, gain, zero_is_missing })
}
