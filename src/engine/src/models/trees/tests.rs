//! Every shortcut over trees must equal predicting from scratch, on random ensembles.

use rand::Rng;

use super::*;
use crate::methods::permutation::run::all_predictions;
use crate::methods::shapley::{Averaged, Method};
use crate::models::attribution::{Part, Players};
use crate::models::link::{Link, Response};
use crate::models::predictor::{Answers, Predictor};
use crate::plan::keyed::Stream;
use crate::plan::{Batching, Draws, Plan};
use crate::testing::{self, assert_close, Case};
use crate::FittedModel;

fn random_test(case: &Case, stream: &mut Stream) -> Test {
    let feature = stream.random_range(0..case.columns.len());
    let threshold = f64::from(stream.random_range(-1..14)) / 2.0;
    let mut side = || [Side::Left, Side::Right, Side::Undecided][stream.random_range(0..3)];
    let levels = Rule::levels((0..5).map(|_| side()).collect(), side());
    let rule = match stream.random_range(0..4) {
        0 if feature == 0 => levels,
        1 => Rule::Above(threshold),
        _ => Rule::AtMost(threshold),
    };
    Test { feature, rule }
}

fn random_tree(case: &Case, n_outputs: usize, stream: &mut Stream) -> Tree {
    let first = stream.random_range(0..n_outputs);
    let outputs = if stream.random() { first..first + 1 } else { 0..n_outputs };
    let max_depth = if stream.random_bool(0.05) { 11 } else { stream.random_range(0..8) };
    let (width, has_surrogates) = (outputs.len(), stream.random_bool(0.2));
    let (mut depths, has_votes) = (vec![0], stream.random_bool(0.3));
    Tree::read(1 << 16, outputs, |node, values| {
        if depths[node] == max_depth || stream.random_bool(0.15) {
            let shown = |value: f64| if has_votes { value.ceil() / 3.0 } else { value };
            values.extend((0..width).map(|_| shown(stream.random_range(-1.0..1.0))));
            return Ok(StoredNode::Leaf { cover: Some(f64::from(stream.random_range(0..9))) });
        }
        let left = depths.len();
        depths.extend([depths[node] + 1; 3]);
        let children = [left, left + 1, left + stream.random_range(0..3)];
        let n_surrogates = if has_surrogates { stream.random_range(0..3) } else { 0 };
        let surrogates = (0..n_surrogates).map(|_| random_test(case, stream)).collect();
        Ok(StoredNode::Split { test: random_test(case, stream), children, surrogates })
    })
    .unwrap()
}

fn random_model(case: &Case, stream: &mut Stream) -> (Ensemble, FittedModel) {
    let n_outputs = stream.random_range(1..4);
    let trees =
        (0..stream.random_range(1..8)).map(|_| random_tree(case, n_outputs, stream)).collect();
    model_of(trees, case, n_outputs)
}

fn model_of(trees: Vec<Tree>, case: &Case, n_outputs: usize) -> (Ensemble, FittedModel) {
    let ensemble = Ensemble::new(trees, case.columns.len(), n_outputs).unwrap();
    let response = Response::new(vec![0.25; n_outputs], 2.0, Link::Identity).unwrap();
    (ensemble.clone(), FittedModel::new(ensemble, response).unwrap())
}

fn in_single_precision(model: &FittedModel, offset: f64) -> FittedModel {
    let response = Response::new(vec![offset; model.response.n_outputs()], 1.0, Link::Identity);
    FittedModel {
        response: Response { single_precision: true, ..response.unwrap() },
        ..model.clone()
    }
}

fn bind(
    ensemble: &Ensemble,
    model: &FittedModel,
    case: &Case,
    arithmetic: Arithmetic,
) -> TreePredictor {
    let used = |group: &Vec<usize>| {
        group.iter().copied().filter(|&feature| ensemble.used_features[feature]).collect()
    };
    let groups = case.groups.iter().map(used).collect();
    TreePredictor::new(
        ensemble,
        model.response.clone(),
        &case.table(),
        groups,
        arithmetic,
        &Cancel::default(),
    )
    .unwrap()
}

#[test]
fn both_kernels_equal_predicting_from_scratch() {
    testing::for_cases(150, |case, stream| {
        let (ensemble, model) = random_model(case, stream);
        let single = in_single_precision(&model, 1e6);
        for (model, arithmetic) in [
            (&model, Arithmetic::Exact),
            (&model, Arithmetic::Double),
            (&single, Arithmetic::Single),
        ] {
            for uses_slices in [true, false] {
                case.check_answers(
                    model,
                    &bind(&ensemble, model, case, arithmetic).with_kernel(uses_slices),
                );
            }
        }
    });
}

#[test]
fn stacked_blocks_equal_predicting_from_scratch() {
    testing::for_cases(100, |case, stream| {
        case.check_stacked(&random_model(case, stream).1, stream)
    });
}

#[test]
fn boundaries_are_neighbours_that_part_at_a_root() {
    testing::for_cases(50, |case, stream| {
        let (ensemble, model) = random_model(case, stream);
        let roots: Vec<&Test> = (ensemble.trees.iter().take(PROBED_TREES))
            .filter(|tree| !tree::is_leaf(tree.root))
            .map(|tree| &tree.splits[tree.root as usize].test)
            .filter(|test| !matches!(test.rule, Rule::Levels(_)))
            .collect();
        let boundaries = model.model().boundaries();
        assert_eq!(boundaries.len(), 2 * roots.len());
        for (root, pair) in roots.iter().zip(boundaries.chunks(2)) {
            let (low, high) = (pair[0].1, pair[1].1);
            assert_eq!([pair[0].0, pair[1].0], [root.feature; 2]);
            assert!(low < high && low.to_bits().abs_diff(high.to_bits()) == 1);
            assert_ne!(root.rule.side(low), root.rule.side(high));
        }
    });
}

#[test]
fn single_precision_rounds_after_every_tree() {
    testing::for_cases(60, |case, stream| {
        let ((ensemble, model), table) = (random_model(case, stream), case.table());
        let (cancel, n_outputs) = (Cancel::default(), ensemble.n_outputs);
        let mut expected = vec![1e6f32; case.n_rows * n_outputs];
        for tree in &ensemble.trees {
            for row in 0..case.n_rows {
                let values = tree.leaf_values(tree.leaf(|feature| table.get(row, feature)));
                for (output, &value) in (tree.first_output..).zip(values) {
                    expected[row * n_outputs + output] += value as f32;
                }
            }
        }
        let far = in_single_precision(&model, 1e6);
        assert!(far
            .predict(&table, 0, &cancel)
            .unwrap()
            .into_iter()
            .eq(expected.into_iter().map(f64::from)));
        let predictor = far.bind(&table, case.groups.clone(), false, &cancel).unwrap();
        case.check_answers(&far, predictor.as_ref());
        case.check_profiles(&far, predictor.as_ref());
        case.check_stacked(&in_single_precision(&model, 0.25), stream);
    });
}

#[test]
fn shuffles_that_fall_behind_add_the_trees_in_order() {
    testing::for_cases(25, |case, stream| {
        let n_outputs = stream.random_range(1..3);
        let trees = std::iter::repeat_with(|| random_tree(case, n_outputs, stream))
            .filter(|tree| tree.n_leaves() <= 4)
            .take(60);
        let ensemble = Ensemble::new(trees.collect(), case.columns.len(), n_outputs).unwrap();
        let response = Response::new(vec![0.25; n_outputs], 1.0, Link::Identity).unwrap();
        let model =
            in_single_precision(&FittedModel::new(ensemble.clone(), response).unwrap(), 0.25);
        for uses_slices in [true, false] {
            let predictor = bind(&ensemble, &model, case, Arithmetic::Single);
            case.check_answers(&model, &predictor.with_kernel(uses_slices));
        }
    });
}

#[test]
fn step_functions_equal_predicting_from_scratch() {
    testing::for_cases(60, |case, stream| {
        let (ensemble, model) = random_model(case, stream);
        case.check_profiles(
            &model,
            &bind(&ensemble, &model, case, Arithmetic::Exact) as &dyn Predictor,
        );
    });
}

#[test]
fn rows_steps_give_the_bits_of_the_other_kernels() {
    testing::for_cases(80, |case, stream| {
        let (ensemble, model) = random_model(case, stream);
        let (predictor, cancel) =
            (bind(&ensemble, &model, case, Arithmetic::Exact), Cancel::default());
        let mut design = case.design();
        let is_single = |group: usize| case.groups[group].len() <= 1;
        let is_first = |group: usize| !case.groups[..group].contains(&case.groups[group]);
        for (at, group) in design.groups.iter_mut().enumerate() {
            group.active = is_single(at) && is_first(at) && stream.random_bool(0.8);
        }
        (design.sample_size, design.rounds) = (case.n_rows, stream.random_range(1..9));
        design.batching = Batching::Bounded { cells: usize::MAX, rounds: 9 };
        let batch =
            Plan::new(design).unwrap().next_batch(Draws::Keyed(2), &cancel).unwrap().unwrap();
        let by_steps = predictor.answer_by_steps(&batch, |_, _, _| true, &cancel);
        let has_surrogates = |tree: &Tree| tree.tests().count() > tree.splits.len();
        let Some(Ok(by_steps)) = by_steps else {
            return assert!(ensemble.trees.iter().any(has_surrogates));
        };
        case.check_batch(&model, &batch, &by_steps);
        let all = |answers: &dyn Answers| all_predictions(&batch, answers).unwrap();
        assert_eq!(all(&by_steps), all(predictor.answer(&batch, &cancel).unwrap().as_ref()));
    });
}

#[test]
fn trees_of_any_depth_equal_predicting_from_scratch() {
    testing::for_cases(24, |case, stream| {
        let depth = stream.random_range(120..135);
        // Each split has one leaf, and sends most rows on to the next split.
        let chain = Tree::read(2 * depth + 1, 0..1, |node, values| {
            if node % 2 == 1 || node == 2 * depth {
                values.push(stream.random_range(-1.0..1.0));
                return Ok(StoredNode::Leaf { cover: None });
            }
            let feature = stream.random_range(0..case.columns.len());
            let rule = if node + 20 < 2 * depth { Rule::AtMost(1.5) } else { Rule::Above(3.5) };
            let children = [node + 1, node + 2, node + 2];
            Ok(StoredNode::Split { test: Test { feature, rule }, children, surrogates: vec![] })
        });
        let (ensemble, model) = model_of(vec![chain.unwrap()], case, 1);
        case.check_answers(&model, &bind(&ensemble, &model, case, Arithmetic::Exact));
    });
}

/// The tree's mean output when only the features in `known` follow the row.
fn expectation(
    tree: &Tree,
    node: u32,
    known: usize,
    value: &dyn Fn(usize) -> f64,
    output: usize,
) -> f64 {
    fn cover(tree: &Tree, node: u32) -> f64 {
        match tree.splits.get(node as usize) {
            Some(split) => split.branches().iter().map(|&child| cover(tree, child)).sum(),
            None => tree.covers[tree::leaf_index(node)],
        }
    }
    let Some(split) = tree.splits.get(node as usize) else {
        let at = output.wrapping_sub(tree.first_output);
        return tree.leaf_values(tree::leaf_index(node)).get(at).copied().unwrap_or(0.0);
    };
    // A split is followed only if every test up to the one that decides it is known.
    let tests = || [&split.test].into_iter().chain(tree.surrogates(node));
    let n_undecided = tests().take_while(|x| x.rule.side(value(x.feature)) == Side::Undecided);
    if tests().take(n_undecided.count() + 1).all(|test| known >> test.feature & 1 == 1) {
        return expectation(tree, tree.child(node, value), known, value, output);
    }
    let (total, even) = (cover(tree, node), (split.branches().len() as f64).recip());
    let share = |child: u32| if total > 0.0 { cover(tree, child) / total } else { even };
    split
        .branches()
        .iter()
        .map(|&child| share(child) * expectation(tree, child, known, value, output))
        .sum()
}

#[test]
fn tree_path_values_equal_brute_force() {
    testing::for_cases(60, |case, stream| {
        let ((ensemble, model), table) = (random_model(case, stream), case.table());
        let players =
            Players { of_feature: (0..case.columns.len()).collect(), count: case.columns.len() };
        let (row, output) = (case.n_rows - 1, ensemble.n_outputs - 1);
        let averaged = Averaged::new(&model, &table, &[1.0], row..row + 1).unwrap();
        let found =
            averaged.shapley_values(Method::TreePath, &players, Part::WHOLE, &Cancel::default());
        let found = found.unwrap();
        let worth = |known: usize| {
            let of_tree = |tree: &Tree| {
                expectation(tree, tree.root, known, &|feature| table.get(row, feature), output)
            };
            ensemble.trees.iter().map(of_tree).sum::<f64>() / 2.0 + 0.25
        };
        let values = found.values.slice(ndarray::s![output, .., 0]).to_vec();
        assert_close(&values, &testing::brute_force_shapley(players.count, worth));
        assert_close(&found.baseline[output..], &[worth(0)]);
    });
}

#[test]
fn averages_over_the_background_equal_brute_force() {
    testing::for_cases(120, |case, stream| {
        case.check_averages(&random_model(case, stream).1, stream);
    });
}

#[test]
fn pairs_give_the_values_of_the_kernel_that_visits_every_node() {
    testing::for_cases(150, |case, stream| {
        let (ensemble, cancel) = (random_model(case, stream).0, Cancel::default());
        let (table, n_columns) = (case.table(), case.columns.len());
        let count = stream.random_range(1..=n_columns);
        let players = Players { of_feature: (0..n_columns).map(|at| at % count).collect(), count };
        let n_background = stream.random_range(1..=case.n_rows.min(40));
        let shares = vec![1.0 / n_background as f64; n_background];
        let rows = case.n_rows - stream.random_range(1..=case.n_rows.min(40))..case.n_rows;
        let outputs = stream.random_range(0..ensemble.n_outputs)..ensemble.n_outputs;
        let game = Game { features: &table, shares: &shares, rows, outputs, sampling: None };
        if ensemble.takes_pairs() {
            let [found, expected] =
                [paired_shap::attribute, marginal_shap::attribute].map(|attribute| {
                    attribute(&ensemble, &game, &players, Part::WHOLE, &cancel).unwrap()
                });
            assert_close(found.values.as_slice().unwrap(), expected.values.as_slice().unwrap());
            assert_close(&found.baseline, &expected.baseline);
        }
    });
}

#[test]
fn a_path_shares_its_leaf_evenly_among_many_players() {
    for count in [9, 17, 40, 64] {
        let tree = Tree::read(2 * count + 1, 0..1, |node, values| {
            if node % 2 == 1 || node == 2 * count {
                values.push(f64::from(node == 2 * count));
                return Ok(StoredNode::Leaf { cover: None });
            }
            let test = Test { feature: node / 2, rule: Rule::AtMost(0.5) };
            let children = [node + 1, node + 2, node + 1];
            Ok(StoredNode::Split { test, children, surrogates: vec![] })
        });
        let ensemble = Ensemble::new(vec![tree.unwrap()], count, 1).unwrap();
        let response = Response::new(vec![0.0], 1.0, Link::Identity).unwrap();
        let (model, columns) =
            (FittedModel::new(ensemble, response).unwrap(), vec![vec![0.0, 1.0]; count]);
        let (table, players) =
            (testing::table_of(&columns), Players { of_feature: (0..count).collect(), count });
        let averaged = Averaged::new(&model, &table, &[1.0], 1..2).unwrap();
        let found =
            averaged.shapley_values(Method::Marginal, &players, Part::WHOLE, &Cancel::default());
        assert_close(found.unwrap().values.as_slice().unwrap(), &vec![1.0 / count as f64; count]);
    }
}
