//! A named list from R, whose fields are all known.

use extendr_api::prelude::*;
use modelparts_engine::{Error, Result};

use crate::convert::Value;

pub struct Record<'a> {
    known: &'static [&'static str],
    fields: Vec<(&'static str, Value<'a>)>,
}

impl<'a> Value<'a> {
    /// Fails unless this is a list whose elements have distinct names from `known`.
    pub fn record(&self, known: &'static [&'static str]) -> Result<Record<'a>> {
        let (mut names, mut fields) = (self.robj().names().into_iter().flatten(), vec![]);
        for item in self.items()? {
            let given = names.next().unwrap_or_default();
            let Some(&name) = known.iter().find(|&&name| name == given) else {
                return Err(fault(given, "is not known"));
            };
            if fields.iter().any(|&(other, _)| other == name) {
                return Err(fault(name, "is given twice"));
            }
            fields.push((name, item.in_field(name)));
        }
        Ok(Record { known, fields })
    }
}

impl<'a> Record<'a> {
    fn find(&self, name: &str) -> Option<Value<'a>> {
        assert!(self.known.contains(&name), "the record does not list the field {name}");
        self.fields.iter().find(|field| field.0 == name).map(|field| field.1.clone())
    }

    /// A field that must be there, and not `NULL`.
    pub fn get(&self, name: &str) -> Result<Value<'a>> {
        self.nullable(name)?.ok_or_else(|| fault(name, "is NULL"))
    }

    /// A field that must be there, but may be `NULL`.
    pub fn nullable(&self, name: &str) -> Result<Option<Value<'a>>> {
        self.find(name).map(Value::present).ok_or_else(|| fault(name, "is missing"))
    }

    /// Reads a field that may be absent or `NULL`.
    pub fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Value<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.find(name).and_then(Value::present).as_ref().map(read).transpose()
    }
}

fn fault(name: &str, problem: &str) -> Error {
    Error::Invalid(format!("the field `{name}` {problem}"))
}
