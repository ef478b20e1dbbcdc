//! The part of Universal Binary JSON that xgboost writes, read without copying its arrays.
//!
//! xgboost writes it twenty times faster than JSON, and no maintained crate reads its typed arrays.

use crate::{Error, Result};

const MAX_NESTING: usize = 16;
const INVALID: Error = Error::Corrupt("its stored form is cut short or damaged");

pub(super) enum Value<'a> {
    Number(f64),
    Text(&'a [u8]),
    Numbers(Numbers<'a>),
    Array(Vec<Value<'a>>),
    Object(Vec<(&'a [u8], Value<'a>)>),
}

/// Big-endian numbers of the one type that `marker` names.
#[derive(Clone, Copy)]
pub(super) struct Numbers<'a> {
    marker: u8,
    bytes: &'a [u8],
}

fn width(marker: u8) -> Result<usize> {
    match marker {
        b'i' | b'U' => Ok(1),
        b'I' => Ok(2),
        b'l' | b'd' => Ok(4),
        b'L' | b'D' => Ok(8),
        _ => Err(INVALID),
    }
}

impl Numbers<'_> {
    pub fn len(&self) -> usize {
        width(self.marker).map_or(0, |width| self.bytes.len() / width)
    }

    #[inline]
    pub fn get(&self, at: usize) -> Result<f64> {
        fn bytes<const N: usize>(all: &[u8], at: usize) -> Result<[u8; N]> {
            all.get(at.saturating_mul(N)..)
                .and_then(|rest| rest.first_chunk().copied())
                .ok_or(INVALID)
        }
        Ok(match self.marker {
            b'i' => i8::from_be_bytes(bytes(self.bytes, at)?).into(),
            b'U' => u8::from_be_bytes(bytes(self.bytes, at)?).into(),
            b'I' => i16::from_be_bytes(bytes(self.bytes, at)?).into(),
            b'l' => i32::from_be_bytes(bytes(self.bytes, at)?).into(),
            b'L' => i64::from_be_bytes(bytes(self.bytes, at)?) as f64,
            b'd' => f32::from_be_bytes(bytes(self.bytes, at)?).into(),
            _ => f64::from_be_bytes(bytes(self.bytes, at)?),
        })
    }
}

impl<'a> Value<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Result<Self> {
        value(&mut bytes, 0)
    }

    /// The value at the end of a path of keys.
    pub fn get(&self, path: &[&str]) -> Result<&Self> {
        path.iter().try_fold(self, |value, key| match value {
            Self::Object(fields) => {
                let field = fields.iter().find(|field| field.0 == key.as_bytes());
                field.map(|field| &field.1).ok_or_else(|| {
                    Error::unreadable(format!("the stored model lacks the field `{key}`"))
                })
            }
            _ => Err(INVALID),
        })
    }

    pub fn text(&self, path: &[&str]) -> Result<&'a str> {
        match self.get(path)? {
            Self::Text(text) => std::str::from_utf8(text).or(Err(INVALID)),
            _ => Err(INVALID),
        }
    }

    pub fn items(&self, key: &str) -> Result<&[Self]> {
        match self.get(&[key])? {
            Self::Array(items) => Ok(items),
            _ => Err(INVALID),
        }
    }

    pub fn numbers(&self, key: &str) -> Result<Numbers<'a>> {
        match self.get(&[key])? {
            Self::Numbers(numbers) => Ok(*numbers),
            _ => Err(INVALID),
        }
    }

    /// An element of an array of numbers, typed or not.
    pub fn number(&self, key: &str, at: usize) -> Result<f64> {
        match self.items(key).map(|items| items.get(at)) {
            Ok(Some(Self::Number(number))) => Ok(*number),
            _ => self.numbers(key)?.get(at),
        }
    }
}

fn take<'a>(input: &mut &'a [u8], len: usize) -> Result<&'a [u8]> {
    let (taken, rest) = input.split_at_checked(len).ok_or(INVALID)?;
    *input = rest;
    Ok(taken)
}

fn skip(input: &mut &[u8], marker: u8) -> bool {
    input.first() == Some(&marker) && take(input, 1).is_ok()
}

fn numbers<'a>(input: &mut &'a [u8], marker: u8, count: usize) -> Result<Numbers<'a>> {
    Ok(Numbers { marker, bytes: take(input, count.saturating_mul(width(marker)?))? })
}

fn count(input: &mut &[u8]) -> Result<usize> {
    let marker = take(input, 1)?[0];
    Ok(numbers(input, marker, 1)?.get(0)? as usize)
}

fn text<'a>(input: &mut &'a [u8]) -> Result<&'a [u8]> {
    let len = count(input)?;
    take(input, len)
}

fn value<'a>(input: &mut &'a [u8], depth: usize) -> Result<Value<'a>> {
    Ok(match take(input, 1)?[0] {
        _ if depth > MAX_NESTING => return Err(INVALID),
        b'S' => Value::Text(text(input)?),
        b'{' => {
            let mut fields = vec![];
            while !skip(input, b'}') {
                fields.push((text(input)?, value(input, depth + 1)?));
            }
            Value::Object(fields)
        }
        b'[' if skip(input, b'$') => {
            let (marker, len) = (take(input, 2)?[0], count(input)?);
            Value::Numbers(numbers(input, marker, len)?)
        }
        b'[' if skip(input, b'#') => Value::Array(
            (0..count(input)?).map(|_| value(input, depth + 1)).collect::<Result<_>>()?,
        ),
        marker => Value::Number(numbers(input, marker, 1)?.get(0)?),
    })
}
