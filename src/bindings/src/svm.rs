//! Reading support vector machines.

use extendr_api::prelude::*;
use modelparts_engine::models::link::{Link, Response};
use modelparts_engine::models::svm::{Coupling, Kernel, Machine, Output, Sigmoid, Svm, Weight};
use modelparts_engine::models::Model;
use modelparts_engine::{FittedModel, Result};

use crate::convert::{value, Value};
use crate::fault::reply;
use crate::models::describe;

fn kernel(spec: &Value) -> Result<Kernel> {
    let spec = spec.record(&["name", "gamma", "offset", "degree"])?;
    let number = |name: &str| spec.optional(name, Value::number).map(Option::unwrap_or_default);
    let (gamma, offset, degree) = (number("gamma")?, number("offset")?, number("degree")? as u32);
    spec.get("name")?.choice(&[
        ("linear", Kernel::Linear),
        ("polynomial", Kernel::Polynomial { gamma, offset, degree }),
        ("tanh", Kernel::Tanh { gamma, offset }),
        ("radial", Kernel::Radial { gamma }),
        ("laplace", Kernel::Laplace { gamma }),
    ])
}

fn output(spec: &Value) -> Result<Output> {
    let spec = spec.record(&[
        "centre",
        "scale",
        "coupling",
        "labels",
        "n_classes",
        "slopes",
        "intercepts",
    ])?;
    let couplings = [("libsvm", Coupling::Libsvm), ("kernlab", Coupling::Kernlab)];
    let Some(coupling) = spec.optional("coupling", |name| name.choice(&couplings))? else {
        let (centre, scale) = (spec.get("centre")?.number()?, spec.get("scale")?.number()?);
        return Ok(Output::Number { centre, scale });
    };
    if let Some(labels) = spec.optional("labels", Value::numbers)? {
        return Ok(Output::Label { coupling, labels });
    }
    let numbers = |name: &str| spec.optional(name, Value::numbers).map(Option::unwrap_or_default);
    let sigmoids = (numbers("slopes")?.into_iter().zip(numbers("intercepts")?))
        .map(|(slope, intercept)| Sigmoid { slope, intercept })
        .collect();
    Ok(Output::Probabilities { coupling, n_classes: spec.get("n_classes")?.count()?, sigmoids })
}

/// `members` and `weights` have an element for each decision: rows of `vectors`, and their weights.
#[extendr]
fn read_machine(spec: Robj) -> Robj {
    reply(|| {
        let spec = value(&spec).record(&[
            "kernel",
            "centres",
            "scales",
            "vectors",
            "members",
            "weights",
            "thresholds",
            "output",
        ])?;
        let members = spec.get("members")?.index_lists()?.into_iter();
        let of_decision = |(decision, (members, values)): (usize, (Vec<usize>, Vec<f64>))| {
            let weight = move |(vector, value)| Weight { vector, decision, value };
            members.into_iter().zip(values).map(weight)
        };
        let decisions = members.zip(spec.get("weights")?.each(Value::numbers)?).enumerate();
        let svm = Svm::new(Machine {
            kernel: kernel(&spec.get("kernel")?)?,
            centres: spec.get("centres")?.numbers()?,
            scales: spec.get("scales")?.numbers()?,
            vectors: spec.get("vectors")?.rows()?.0,
            weights: decisions.flat_map(of_decision).collect(),
            thresholds: spec.get("thresholds")?.numbers()?,
            output: output(&spec.get("output")?)?,
        })?;
        let response = Response::new(vec![0.0; svm.n_outputs()], 1.0, Link::Identity)?;
        FittedModel::new(svm, response).map(describe)
    })
}

extendr_module! {
    mod svm;
    fn read_machine;
}
