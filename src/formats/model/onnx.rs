//! An ONNX file: one protobuf message, whose graph is stepped through and never held.

use std::path::Path;

use super::{Flaw, Found, Parsed, Reader, check_weights};
use crate::spec::Map;
use crate::spec::sdk::models::{ModelTrait, OnnxLevel};

/// How deep graphs may lie in the attributes of each other's nodes.
const MAX_DEPTH: usize = 64;
/// The longest domain, key or path that is read.
const LONGEST_TEXT: u64 = 4096;
/// How many files of weights are checked.
const MAX_FILES: usize = 20_000;

/// A message, or what is left of it, by its offsets.
#[derive(Clone, Copy)]
struct Message {
    at: u64,
    end: u64,
}

/// The value of one field.
enum Value {
    Number(u64),
    Bytes(Message),
    Other,
}

/// What a model's graphs hold.
#[derive(Default)]
struct Contents {
    /// Each file that a tensor lies in, with the size that it must have.
    weights: Map<(String, u64)>,
    has_half_floats: bool,
    has_skip_layer_normalization: bool,
}

/// The kinds of message that may lead to a tensor.
#[derive(Clone, Copy)]
enum Holder {
    Model,
    Function,
    Graph,
    Node,
    Attribute,
    SparseTensor,
}

impl Message {
    fn varint(&mut self, reader: &mut Reader) -> Parsed<u64> {
        let bytes = reader.view(self.at, (self.end - self.at).min(10))?;
        let mut number = 0;
        for (index, byte) in bytes.iter().enumerate() {
            number |= u64::from(byte & 0x7f) << (7 * index);
            if byte & 0x80 == 0 {
                self.at += index as u64 + 1;
                return Ok(number);
            }
        }
        Err(if bytes.len() < 10 && self.end == reader.len {
            Flaw::CutOff(None)
        } else {
            Flaw::Unknown
        })
    }

    /// The number and the value of its next field.
    fn next(&mut self, reader: &mut Reader) -> Parsed<Option<(u64, Value)>> {
        if self.at == self.end {
            return Ok(None);
        }
        let tag = self.varint(reader)?;
        let size = match (tag >> 3, tag & 7) {
            (field @ 1.., 0) => return Ok(Some((field, Value::Number(self.varint(reader)?)))),
            (1.., 1) => 8,
            (1.., 2) => self.varint(reader)?,
            (1.., 5) => 4,
            _ => return Err(Flaw::Unknown),
        };
        let bytes = Message {
            at: self.at,
            end: self.at.saturating_add(size),
        };
        if bytes.end > self.end {
            return Err(if self.end == reader.len {
                Flaw::CutOff(Some(bytes.end))
            } else {
                Flaw::Unknown
            });
        }
        self.at = bytes.end;
        Ok(Some((
            tag >> 3,
            if tag & 7 == 2 {
                Value::Bytes(bytes)
            } else {
                Value::Other
            },
        )))
    }

    fn text(self, reader: &mut Reader) -> Parsed<String> {
        Ok(
            String::from_utf8_lossy(reader.view(self.at, (self.end - self.at).min(LONGEST_TEXT))?)
                .into_owned(),
        )
    }
}

/// The numbers of the model at `path`, if it and its external weights are whole.
pub(super) fn level(path: &Path, reader: &mut Reader, found: &mut Found) -> Parsed<OnnxLevel> {
    let mut model = Message {
        at: 0,
        end: reader.len,
    };
    let mut level = OnnxLevel::default();
    // Every writer starts with the IR version. Without this, most text would pass for a cut-off
    // model.
    let starts_as_usual = reader.view(0, 1)? == [0x08];
    let mut has_graph = false;
    let mut has_opsets = false;
    loop {
        match model.next(reader) {
            Ok(Some((1, Value::Number(ir)))) => level.ir = ir,
            Ok(Some((7, Value::Bytes(_)))) => has_graph = true,
            Ok(Some((8, Value::Bytes(opset)))) => {
                add_opset(reader, opset, &mut level)?;
                has_opsets = true;
            }
            Ok(Some(_)) => {}
            Ok(None) => break,
            Err(Flaw::CutOff(_)) if !starts_as_usual => return Err(Flaw::Unknown),
            Err(flaw) => return Err(flaw),
        }
    }
    if !has_graph || !has_opsets || level.ir == 0 {
        return Err(if starts_as_usual {
            Flaw::CutOff(None)
        } else {
            Flaw::Unknown
        });
    }
    let mut contents = Contents::default();
    match read_contents(
        reader,
        Message { at: 0, ..model },
        Holder::Model,
        0,
        &mut contents,
    ) {
        // What is in the graph is the runtime's to judge.
        Ok(()) | Err(Flaw::Unknown | Flaw::CutOff(_)) => {}
        Err(flaw) => return Err(flaw),
    }
    for (location, size) in contents.weights.values {
        found
            .data_files
            .push(check_weights(path.with_file_name("").join(location), size)?);
    }
    if found.data_files.iter().any(|file| file.is_symlink()) {
        found.traits.push(ModelTrait::LinkedWeights);
    }
    if contents.has_half_floats && contents.has_skip_layer_normalization {
        found.traits.push(ModelTrait::HalfSkipLayerNormalization);
    }
    Ok(level)
}

fn add_opset(reader: &mut Reader, mut opset: Message, level: &mut OnnxLevel) -> Parsed<()> {
    let mut domain = String::new();
    let mut version = 0;
    while let Some(field) = opset.next(reader)? {
        match field {
            (1, Value::Bytes(text)) => domain = text.text(reader)?,
            (2, Value::Number(number)) => version = number,
            _ => {}
        }
    }
    match domain.as_str() {
        "" | "ai.onnx" => level.opset = level.opset.max(version),
        "ai.onnx.ml" => level.ml_opset = level.ml_opset.max(version),
        _ => {}
    }
    Ok(())
}

/// Adds what the nodes and tensors in `message` tell.
fn read_contents(
    reader: &mut Reader,
    mut message: Message,
    holder: Holder,
    depth: usize,
    contents: &mut Contents,
) -> Parsed<()> {
    while let Some((field, value)) = message.next(reader)? {
        let Value::Bytes(inner) = value else { continue };
        let inner_holder = match (holder, field) {
            (Holder::Node, 4) => {
                let operator = inner.text(reader)?;
                contents.has_skip_layer_normalization |=
                    operator.starts_with("Skip") && operator.ends_with("LayerNormalization");
                continue;
            }
            (Holder::Model, 7) => Holder::Graph,
            (Holder::Model, 25) => Holder::Function,
            (Holder::Graph, 1) | (Holder::Function, 7) => Holder::Node,
            (Holder::Node, 5) | (Holder::Function, 11) => Holder::Attribute,
            (Holder::Attribute, 6 | 11) if depth < 3 * MAX_DEPTH => Holder::Graph,
            (Holder::Graph, 15) | (Holder::Attribute, 22 | 23) => Holder::SparseTensor,
            (Holder::Graph, 5) | (Holder::Attribute, 5 | 10) | (Holder::SparseTensor, 1 | 2) => {
                add_tensor(reader, inner, contents)?;
                continue;
            }
            _ => continue,
        };
        read_contents(reader, inner, inner_holder, depth + 1, contents)?;
    }
    Ok(())
}

fn add_tensor(reader: &mut Reader, mut tensor: Message, contents: &mut Contents) -> Parsed<()> {
    let mut location = None;
    let mut offset = 0_u64;
    let mut length = None;
    let mut elements = 1_u64;
    let mut bits = 0;
    while let Some(field) = tensor.next(reader)? {
        let mut pair = match field {
            (13, Value::Bytes(pair)) => pair,
            (1, Value::Number(dimension)) => {
                elements = elements.saturating_mul(dimension);
                continue;
            }
            (1, Value::Bytes(mut packed)) => {
                while packed.at < packed.end {
                    elements = elements.saturating_mul(packed.varint(reader)?);
                }
                continue;
            }
            (2, Value::Number(data_type)) => {
                const FLOAT16: u64 = 10;
                contents.has_half_floats |= data_type == FLOAT16;
                bits = bits_of(data_type);
                continue;
            }
            _ => continue,
        };
        let mut key = String::new();
        let mut value = String::new();
        while let Some(field) = pair.next(reader)? {
            match field {
                (1, Value::Bytes(text)) => key = text.text(reader)?,
                (2, Value::Bytes(text)) => value = text.text(reader)?,
                _ => {}
            }
        }
        match key.as_str() {
            "location" => location = Some(value),
            "offset" => offset = value.parse().unwrap_or(0),
            "length" => length = value.parse().ok(),
            _ => {}
        }
    }
    let Some(location) = location else {
        return Ok(());
    };
    if contents.weights.values.len() < MAX_FILES {
        let (_, size) = contents.weights.entry(location.clone(), (location, 0));
        let length = length.unwrap_or(elements.saturating_mul(bits).div_ceil(8));
        *size = offset.saturating_add(length).max(*size);
    }
    Ok(())
}

/// The size of one element of a `TensorProto.DataType`, or 0 if it has no fixed size or is unknown.
fn bits_of(data_type: u64) -> u64 {
    match data_type {
        25 | 26 => 2,
        21..=23 => 4,
        2 | 3 | 9 | 17..=20 | 24 => 8,
        4 | 5 | 10 | 16 => 16,
        1 | 6 | 12 => 32,
        7 | 11 | 13 | 14 => 64,
        15 => 128,
        _ => 0,
    }
}
