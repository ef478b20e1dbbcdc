//! Small models in each format, with every kind of node that its reader knows.

use modelparts_engine::data::Column;
use modelparts_engine::formats::node_table::{Leaves, LevelSets, NodeTable, Nodes};
use modelparts_engine::models::link::{Link, Response};
use modelparts_engine::models::trees::Side;
use modelparts_engine::{FittedModel, Result};

pub fn lightgbm(objective: &str, n_outputs: usize) -> String {
    let mut text = format!(
        "tree\nnum_tree_per_iteration={n_outputs}\nmax_feature_idx=2\nobjective={objective}\n"
    );
    for at in 0..2 * n_outputs {
        text += &format!(
            "\nTree={at}\nsplit_feature=0 1 2\nsplit_gain=3 2 1\nthreshold=1.5 0 -0.5\n\
             decision_type=10 1 6\nleft_child=1 -1 -3\nright_child=2 -2 -4\n\
             leaf_value=0.5 -0.25 1 {at}\nleaf_count=4 3 2 1\ncat_boundaries=0 1\n\
             cat_threshold=5\nis_linear=0\n"
        );
    }
    text + "\nend of trees\n"
}

/// A value in UBJSON.
#[derive(Clone)]
pub enum Json {
    Text(String),
    /// With the marker of their type.
    Numbers(u8, Vec<f64>),
    Array(Vec<Json>),
    Object(Vec<(&'static str, Json)>),
}

impl Json {
    pub fn bytes(&self) -> Vec<u8> {
        let count = |len: usize| [&b"L"[..], &(len as i64).to_be_bytes()].concat();
        let text = |text: &str| [&count(text.len())[..], text.as_bytes()].concat();
        match self {
            Self::Text(own) => [b"S".to_vec(), text(own)].concat(),
            Self::Numbers(marker, values) => {
                let encode = |&value: &f64| match marker {
                    b'l' => (value as i32).to_be_bytes(),
                    _ => (value as f32).to_be_bytes(),
                };
                let head = [vec![b'[', b'$', *marker, b'#'], count(values.len())].concat();
                head.into_iter().chain(values.iter().flat_map(encode)).collect()
            }
            Self::Array(items) => {
                let head = [b"[#".to_vec(), count(items.len())].concat();
                head.into_iter().chain(items.iter().flat_map(Self::bytes)).collect()
            }
            Self::Object(fields) => {
                let field = |(key, value): &(&str, Self)| [text(key), value.bytes()].concat();
                [b"{".to_vec(), fields.iter().flat_map(field).collect(), b"}".to_vec()].concat()
            }
        }
    }

    /// Every text and list of numbers within, with the key that holds it.
    pub fn leaves(&mut self, key: &'static str) -> Vec<(&'static str, &mut Self)> {
        match self {
            Self::Array(items) => items.iter_mut().flat_map(|item| item.leaves(key)).collect(),
            Self::Object(fields) => fields.iter_mut().flat_map(|(k, x)| x.leaves(k)).collect(),
            leaf => vec![(key, leaf)],
        }
    }
}

fn text(text: impl ToString) -> Json {
    Json::Text(text.to_string())
}

fn whole(values: &[i32]) -> Json {
    Json::Numbers(b'l', values.iter().map(|&value| value.into()).collect())
}

fn reals(values: &[f64]) -> Json {
    Json::Numbers(b'd', values.to_vec())
}

fn xgboost_tree(width: usize) -> Json {
    Json::Object(vec![
        ("tree_param", Json::Object(vec![("size_leaf_vector", text(width))])),
        ("left_children", whole(&[1, 3, -1, -1, -1])),
        ("right_children", whole(&[2, 4, 0, 1, 2])),
        ("split_indices", whole(&[0, 1, 0, 0, 0])),
        ("split_conditions", reals(&[1.5, 0.0, 0.5, -0.25, 1.0])),
        ("leaf_weights", reals(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6])),
        ("sum_hessian", reals(&[9.0, 5.0, 4.0, 3.0, 2.0])),
        ("loss_changes", reals(&[2.0, 1.0, 0.0, 0.0, 0.0])),
        ("default_left", whole(&[1, 0, 0, 0, 0])),
        ("categories_nodes", whole(&[1])),
        ("categories_segments", whole(&[0])),
        ("categories_sizes", whole(&[2])),
        ("categories", whole(&[0, 2])),
    ])
}

/// `kind` is a booster's name, or "vectors" for trees with two values in each leaf.
pub fn xgboost(kind: &str, objective: &str, n_outputs: usize) -> Json {
    let width = if kind == "vectors" { n_outputs } else { 1 };
    let per_round = (n_outputs / width) as i32;
    let model = Json::Object(vec![
        ("trees", Json::Array(vec![xgboost_tree(width); 2 * per_round as usize])),
        ("tree_info", whole(&(0..2 * per_round).map(|at| at % per_round).collect::<Vec<_>>())),
        ("iteration_indptr", whole(&[0, per_round, 2 * per_round])),
    ]);
    let weights = Json::Object(vec![("weights", reals(&[0.5, 0.0, -1.0, 2.0].repeat(n_outputs)))]);
    let mut booster = match kind {
        "gblinear" => vec![("model", weights)],
        "dart" => vec![
            ("gbtree", Json::Object(vec![("model", model)])),
            ("weight_drop", reals(&vec![0.5; 2 * n_outputs])),
        ],
        _ => vec![("model", model)],
    };
    booster.push(("name", text(kind)));
    let parameters = vec![
        ("base_score", text("[5E-1]")),
        ("num_feature", text(3)),
        ("num_class", text(n_outputs)),
        ("num_target", text(1)),
    ];
    let learner = vec![
        ("attributes", Json::Object(vec![("best_iteration", text(1))])),
        ("learner_model_param", Json::Object(parameters)),
        ("objective", Json::Object(vec![("name", text(objective))])),
        ("gradient_booster", Json::Object(booster)),
    ];
    Json::Object(vec![("learner", Json::Object(learner))])
}

/// The fields of [`Nodes`] in their order, for a tree with a surrogate and a branch for gaps.
pub fn node_fields() -> [Vec<f64>; 9] {
    let fields: [&[i32]; 9] = [
        &[1, 2, 0, 0, 0, 0, 3],
        &[2, 1, 0, 0, 0, 0, 1],
        &[2, 4, 0, 0, 0, 0, 0],
        &[3, 5, 0, 0, 0, 0, 0],
        &[0, 6, 0, 0, 0, 0, 0],
        &[1, 2, 1, 2, 2, 1, 1, 2, 1, 2],
        &[9, 5, 4, 2, 2, 1, 0],
        &[0, 0, 0, 0, 0, 0, 1],
        &[7, 0, 0, 0, 0, 0, 0],
    ];
    fields.map(|field| field.iter().map(|&value| value.into()).collect())
}

/// Reads a tree with these `fields` and an intact one, in the `style`-th of six ways.
pub fn read_nodes(fields: &[Vec<f64>; 9], style: usize) -> Result<FittedModel> {
    fn nodes(fields: &[Vec<f64>; 9]) -> Nodes<Column<'_>> {
        let [feature, threshold, left, right, missing, value, cover, reversed, surrogate] =
            fields.each_ref().map(|field| Column::Real(field));
        let [missing, cover, reversed, surrogate] = [missing, cover, reversed, surrogate].map(Some);
        Nodes { feature, threshold, left, right, missing, value, cover, reversed, surrogate }
    }
    let listed = LevelSets::Listed(vec![vec![], vec![Side::Left, Side::Undecided, Side::Right]]);
    let intact = node_fields();
    let table = NodeTable {
        trees: vec![nodes(fields), nodes(&intact)],
        first_id: 1,
        strict: style % 2 == 0,
        is_categorical: vec![false, true, false],
        level_sets: [LevelSets::Bits(Side::Left), listed][style % 2].clone(),
        leaves: [Leaves::Numbers, Leaves::Votes, Leaves::Shares][style % 3],
    };
    table.read(Response::new(vec![0.0; 2], 2.0, Link::Identity)?)
}
