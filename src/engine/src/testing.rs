//! Random cases, and the slow answers that the fast ones are compared with.

use rand::Rng;

use crate::data::{Column, Stored, Table};
use crate::methods::grid::{self, Grid};
use crate::methods::shapley::{Averaged, Method};
use crate::models::attribution::{Known, Part, Players};
use crate::models::predictor::{Answers, Predictor};
use crate::plan::keyed::{self, Stream};
use crate::plan::{Batch, Batching, Design, Draws, Group, Plan};
use crate::{Cancel, FittedModel};

/// Columns of small whole numbers, some with gaps, and groups of them that may overlap.
pub struct Case {
    pub n_rows: usize,
    pub columns: Vec<Vec<f64>>,
    pub groups: Vec<Vec<usize>>,
    sample_size: usize,
    batch_cells: usize,
}

pub fn for_cases(count: usize, check: impl Fn(&Case, &mut Stream)) {
    for number in 0..count {
        let stream = &mut keyed::stream(1, number, "case");
        let n_rows: usize = stream.random_range(2..if number % 8 == 0 { 1500 } else { 60 });
        let n_columns = stream.random_range(1..7);
        let mut column = |_| {
            let gaps = if stream.random_bool(0.3) { 0.2 } else { 0.0 };
            (0..n_rows)
                .map(|_| {
                    if stream.random_bool(gaps) {
                        f64::NAN
                    } else {
                        stream.random_range(1..7).into()
                    }
                })
                .collect()
        };
        let columns = (0..n_columns).map(&mut column).collect();
        let mut groups: Vec<Vec<usize>> = (0..n_columns).map(|column| vec![column]).collect();
        groups.push((0..n_columns).filter(|_| stream.random()).collect());
        groups.swap_remove(stream.random_range(0..=n_columns));
        let sample_size = stream.random_range(n_rows.div_ceil(3).max(2)..2 * n_rows).min(n_rows);
        let batch_cells = stream.random_range(1..20 * n_rows);
        check(&Case { n_rows, columns, groups, sample_size, batch_cells }, stream);
    }
}

pub fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        let is_close = (found - expected).abs() <= 1e-11 * (1.0 + expected.abs());
        let is_same = found == expected || found.is_nan() && expected.is_nan();
        assert!(is_close && expected.is_finite() || is_same, "{found} is not {expected}");
    }
}

/// `worth` takes a coalition as a bit for each player.
pub fn brute_force_shapley(n_players: usize, worth: impl Fn(usize) -> f64) -> Vec<f64> {
    let worths: Vec<f64> = (0..1 << n_players).map(worth).collect();
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    let value = |player: usize| {
        let gain = |others: usize| {
            let size = others.count_ones() as usize;
            let weight = factorial(size) * factorial(n_players - size - 1) / factorial(n_players);
            weight * (worths[others | 1 << player] - worths[others])
        };
        (0..worths.len()).filter(|others| others >> player & 1 == 0).map(gain).sum()
    };
    (0..n_players).map(value).collect()
}

pub fn table_of(columns: &[Vec<f64>]) -> Table<'_> {
    Table::new(columns[0].len(), columns.iter().map(|column| Column::Real(column)).collect())
        .unwrap()
}

impl Case {
    pub fn without_gaps(&self) -> Self {
        let fill = |column: &Vec<f64>| column.iter().map(|value| value.max(1.0)).collect();
        Self {
            columns: self.columns.iter().map(fill).collect(),
            groups: self.groups.clone(),
            ..*self
        }
    }

    pub fn table(&self) -> Table<'_> {
        table_of(&self.columns)
    }

    pub fn design(&self) -> Design {
        Design {
            n_rows: self.n_rows,
            sample_size: self.sample_size,
            rounds: 3,
            groups: (0..self.groups.len())
                .map(|at| Group { key: at.to_string(), active: true })
                .collect(),
            strata: vec![],
            neighbourhoods: vec![],
            predict_draws: vec![],
            predicts_first: false,
            batching: Batching::Bounded { cells: self.batch_cells, rounds: 3 },
        }
    }

    /// Builds the mixed rows, given as pairs of a row and its donor, and predicts them.
    pub fn predict_mixed(
        &self,
        model: &FittedModel,
        group: &[usize],
        pairs: &[(u32, u32)],
    ) -> Vec<f64> {
        let mix = |(at, column): (usize, &Vec<f64>)| {
            pairs
                .iter()
                .map(|&(row, donor)| column[if group.contains(&at) { donor } else { row } as usize])
                .collect()
        };
        let columns: Vec<Vec<f64>> = self.columns.iter().enumerate().map(mix).collect();
        model.predict_row_by_row(&table_of(&columns), &Cancel::default()).unwrap()
    }

    pub fn check_answers(&self, model: &FittedModel, predictor: &dyn Predictor) {
        let (mut plan, cancel) = (Plan::new(self.design()).unwrap(), Cancel::default());
        while let Some(batch) = plan.next_batch(Draws::Keyed(2), &cancel).unwrap() {
            self.check_batch(model, &batch, predictor.answer(&batch, &cancel).unwrap().as_ref());
        }
    }

    pub fn check_batch(&self, model: &FittedModel, batch: &Batch, answers: &dyn Answers) {
        let mut found = vec![];
        for (at, round) in batch.rounds.iter().enumerate() {
            let own: Vec<_> = round.rows.iter().map(|&row| (row, row)).collect();
            answers.fill(at, None, &mut found);
            assert_close(&found, &self.predict_mixed(model, &[], &own));
            for (shuffle, (&group, donors)) in batch.groups.iter().zip(&round.donors).enumerate() {
                let pairs: Vec<_> = round
                    .rows
                    .iter()
                    .zip(donors)
                    .map(|(&row, &donor)| (row, round.rows[donor as usize]))
                    .collect();
                answers.fill(at, Some(shuffle), &mut found);
                assert_close(&found, &self.predict_mixed(model, &self.groups[group], &pairs));
            }
        }
    }

    /// Mixed rows must get the very bits that they get from scratch.
    pub fn check_bits(&self, model: &FittedModel, predictor: &dyn Predictor, stream: &mut Stream) {
        let bits = |values: Vec<f64>| -> Vec<_> {
            values.iter().map(|value| (!value.is_nan()).then_some(value.to_bits())).collect()
        };
        for (group, columns) in self.groups.iter().enumerate() {
            let mut row = || stream.random_range(0..self.n_rows as u32);
            let pairs: Vec<_> = (0..100).map(|_| (row(), row())).collect();
            let (own, donors) = pairs.iter().copied().unzip();
            let batch = Batch::of_frame_rows(self.n_rows, own, vec![(group, donors)]);
            let mut found = vec![];
            predictor.answer(&batch, &Cancel::default()).unwrap().fill(0, Some(0), &mut found);
            assert_eq!(bits(found), bits(self.predict_mixed(model, columns, &pairs)));
        }
    }

    /// Stacks blocks that each change a few features, and predicts them with right and wrong hints.
    pub fn check_stacked(&self, model: &FittedModel, stream: &mut Stream) {
        let n_blocks = stream.random_range(1..9);
        let mut stack = |column: &Vec<f64>| {
            let mut values = column.clone();
            if stream.random_bool(0.2) {
                values[0] = f64::INFINITY;
            }
            for _ in 1..n_blocks {
                let size = self.n_rows;
                let donors = match stream.random_bool(0.25) {
                    true => keyed::sample(stream, size, size),
                    false => (0..size as u32).collect(),
                };
                donors.into_iter().for_each(|donor| values.push(values[donor as usize]));
            }
            if stream.random() {
                return Stored::Dense(values);
            }
            let (rows, values) = (0..).zip(values).filter(|&(_, value)| value != 1.0).unzip();
            Stored::Sparse { rows, values, absent: 1.0 }
        };
        let columns: Vec<Stored<f64>> = self.columns.iter().map(&mut stack).collect();
        let (n_rows, cancel) = (n_blocks * self.n_rows, Cancel::default());
        let table = Table::new(n_rows, columns.iter().map(Stored::column).collect()).unwrap();
        let expected = model.predict_row_by_row(&table, &cancel).unwrap();
        for hint in [0, self.n_rows, self.n_rows + 1, 2 * self.n_rows, self.n_rows / 2, n_rows] {
            assert_close(&model.predict(&table, hint, &cancel).unwrap(), &expected);
            if let Some(found) =
                crate::models::stacked::predict(model, &table, hint, &cancel).unwrap()
            {
                assert_close(&found, &expected);
            }
        }
    }

    pub fn check_profiles(&self, model: &FittedModel, predictor: &dyn Predictor) {
        for (group, columns) in self.groups.iter().enumerate() {
            let (profile, row) =
                (predictor.profile(group, predictor.donors(group)), self.n_rows / 2);
            let (found, width) = (
                profile.predict(row..row + 1, &Cancel::default()).unwrap(),
                model.response().width(),
            );
            let by_donor: Vec<f64> = profile
                .donors()
                .of_row
                .iter()
                .flat_map(|&class| &found[class as usize * width..][..width])
                .copied()
                .collect();
            let pairs: Vec<_> = (0..self.n_rows as u32).map(|donor| (row as u32, donor)).collect();
            assert_close(&by_donor, &self.predict_mixed(model, columns, &pairs));

            let grids = [Grid { group, donors: vec![row as u32, 0, row as u32] }];
            let found = grid::predict(predictor, &grids, 1..self.n_rows, width, &Cancel::default());
            let rows = |&donor: &u32| (1..self.n_rows as u32).map(move |row| (row, donor));
            let pairs: Vec<_> = grids[0].donors.iter().flat_map(rows).collect();
            let found: Vec<f64> =
                found.unwrap().remove(0).permuted_axes([1, 2, 0]).into_iter().collect();
            assert_close(&found, &self.predict_mixed(model, columns, &pairs));
        }
    }

    /// Shapley values and partial dependence must be those of a loop over the background.
    pub fn check_averages(&self, model: &FittedModel, stream: &mut Stream) {
        let (table, cancel, n_columns) = (self.table(), Cancel::default(), self.columns.len());
        let most = if stream.random() { 1 } else { 5 };
        let weights: Vec<f64> =
            (0..self.n_rows).map(|_| stream.random_range(1..=most).into()).collect();
        let total: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        let output = stream.random_range(0..model.response().width());
        let whole = stream.random_bool(0.5);
        let (model, output) = match whole {
            true => (model.clone(), output),
            false => (model.select(vec![output], stream.random()).unwrap(), 0),
        };
        let mean = |row: usize, is_known: &dyn Fn(usize) -> bool| {
            let known: Vec<usize> = (0..n_columns).filter(|&at| is_known(at)).collect();
            let pairs: Vec<_> = (0..self.n_rows as u32).map(|other| (other, row as u32)).collect();
            let predicted = self.predict_mixed(&model, &known, &pairs);
            let chosen = predicted[output..].iter().step_by(model.response().width());
            chosen.zip(&shares).map(|(value, share)| value * share).sum::<f64>()
        };
        let averaged = Averaged::new(&model, &table, &shares, 0..self.n_rows).unwrap();
        let row = stream.random_range(0..self.n_rows);

        let count = stream.random_range(n_columns.div_ceil(2)..=n_columns);
        let players = Players { of_feature: (0..n_columns).map(|at| at % count).collect(), count };
        let [first, second] = [0, 1].map(|index| {
            averaged
                .shapley_values(Method::Marginal, &players, Part { index, count: 2 }, &cancel)
                .unwrap()
        });
        let worth = |known: usize| mean(row, &|at| known >> (at % count) & 1 == 1);
        let values = (first.values + second.values).slice(ndarray::s![output, .., row]).to_vec();
        assert_close(&values, &brute_force_shapley(count, worth));
        assert_close(&[first.baseline[output] + second.baseline[output]], &[worth(0)]);

        let group = &self.groups[0];
        let questions =
            [Known::Group, Known::Others, Known::All].map(|known| (group.clone(), known));
        match averaged.partial_dependence(&questions, &cancel) {
            Err(error) => assert!(error.to_string().contains("surrogate")),
            Ok(found) => {
                // Parts that do not use the group are left out, which leaves these two unchanged.
                let contrasts = |at: &dyn Fn(usize, usize) -> f64| {
                    let rest = |row: usize| at(2, row) - at(1, row);
                    [at(0, row) - at(0, 0), rest(row) - rest(0)]
                };
                let expected = |question: usize, row: usize| {
                    mean(row, &|at| questions[question].1.holds(group.contains(&at)))
                };
                assert_close(
                    &contrasts(&|at, row| found[at][(output, row)]),
                    &contrasts(&expected),
                );
            }
        }
    }
}
