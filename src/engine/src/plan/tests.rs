//! A plan must take from the generator what DALEX's loop does.

use rand::Rng;

use super::*;
use crate::testing::for_cases;

#[test]
fn the_draws_of_each_predict_call_are_replayed_in_order() {
    for_cases(40, |case, stream| {
        let mut design = Design { predicts_first: stream.random(), ..case.design() };
        let kinds = [PredictDraw::Uniform, PredictDraw::Index(3), PredictDraw::Index(100_000)];
        design.predict_draws =
            (0..stream.random_range(0..4)).map(|_| kinds[stream.random_range(0..3)]).collect();
        let state: Vec<i32> = (0..625).map(|_| stream.random()).collect();
        let [mut found, mut expected] = [(); 2].map(|()| Twister::from_saved(&state).unwrap());
        let mut plan = Plan::new(design.clone()).unwrap();
        while plan.next_batch(Draws::Sequential(&mut found), &Cancel::default()).unwrap().is_some()
        {
        }

        let predict = |twister: &mut Twister| {
            for draw in &design.predict_draws {
                match *draw {
                    PredictDraw::Uniform => twister.skip_uniform(),
                    PredictDraw::Index(n) => drop(sample(twister, n as usize, 1)),
                }
            }
        };
        let size = design.sample_size;
        let shuffle = |twister: &mut Twister| drop(sample(twister, size, size));
        for _ in 0..design.rounds {
            if size < design.n_rows {
                sample(&mut expected, design.n_rows, size);
            }
            predict(&mut expected);
            let mut baseline: [&dyn Fn(&mut Twister); 2] = [&shuffle, &predict];
            baseline.rotate_left(design.predicts_first.into());
            baseline.iter().for_each(|step| step(&mut expected));
            for _ in &design.groups {
                shuffle(&mut expected);
                predict(&mut expected);
            }
        }
        assert_eq!(found.saved(), expected.saved());
    });
}
