//! Model files, made byte by byte.

pub(crate) fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

/// A protobuf field that holds text or a message.
pub(crate) fn field(number: u8, contents: impl AsRef<[u8]>) -> Vec<u8> {
    [
        &[number << 3 | 2][..],
        &varint(contents.as_ref().len() as u64),
        contents.as_ref(),
    ]
    .concat()
}

pub(crate) fn opset(domain: &str, version: u8) -> Vec<u8> {
    field(8, [field(1, domain), vec![0x10, version]].concat())
}

/// A model that loads: one `Identity` of three floats. `more` is added to its graph.
pub(crate) fn onnx_with(ir: u8, version: u8, more: &[u8]) -> Vec<u8> {
    let floats = field(
        2,
        field(1, [vec![0x08, 1], field(2, field(1, [0x08, 3]))].concat()),
    );
    let value = |name| [field(1, name), floats.clone()].concat();
    let node = [field(1, "x"), field(2, "y"), field(4, "Identity")].concat();
    let graph = [
        field(1, node),
        field(2, "g"),
        field(11, value("x")),
        field(12, value("y")),
        more.to_vec(),
    ]
    .concat();
    [vec![0x08, ir], field(7, graph), opset("", version)].concat()
}

pub(crate) fn onnx(ir: u8, version: u8) -> Vec<u8> {
    onnx_with(ir, version, &[])
}

/// An initializer that is 100 bytes at offset 20 of `weights.data`.
pub(crate) fn external_tensor() -> Vec<u8> {
    let pair = |key, value| field(13, [field(1, key), field(2, value)].concat());
    field(
        5,
        [
            pair("location", "weights.data"),
            pair("offset", "20"),
            pair("length", "100"),
        ]
        .concat(),
    )
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The vtable of a FlatBuffer's table: its own size, the table's, and the offsets of two fields.
fn vtable(first: u32, second: u32) -> Vec<u8> {
    words(&[8 | 16 << 16, first | second << 16])
}

/// A `.tflite` file that ends with its one operator code.
pub(crate) fn tflite() -> Vec<u8> {
    let root = [vtable(4, 8), words(&[8, 3, 4])].concat();
    let operator_codes = [words(&[1, 12]), vtable(0, 0), words(&[8])].concat();
    [words(&[16]), b"TFL3".to_vec(), root, operator_codes].concat()
}

/// A safetensors file that ends with the 8 bytes of its one tensor.
pub(crate) fn safetensors() -> Vec<u8> {
    let header = br#"{"a":{"dtype":"F32","shape":[2],"data_offsets":[0, 8]}}"#;
    [&(header.len() as u64).to_le_bytes()[..], header, &[0; 8]].concat()
}

/// An `.ort` file with IR version 10 and one opset, of the default domain.
pub(crate) fn ort(version: u8) -> Vec<u8> {
    let root = [vtable(4, 8), words(&[8, 60, 12])].concat();
    let model = [vtable(4, 12), words(&[8, 10, 0, 4, 1, 12])].concat();
    let opset = [vtable(0, 4), words(&[8, version.into(), 0])].concat();
    let format = [words(&[1]), b"6".to_vec()].concat();
    [words(&[16]), b"ORTM".to_vec(), root, model, opset, format].concat()
}

pub(crate) fn plan(version: [u8; 4], size: u64) -> Vec<u8> {
    [
        &b"ftrt\0\0\0\0\x01\0\0\0\0\0\0\0"[..],
        &size.to_le_bytes(),
        &version,
        &[0; 4],
    ]
    .concat()
}

/// The start and the directory of a zip that has these entries.
pub(crate) fn zip(names: &[&str]) -> Vec<u8> {
    let mut bytes = b"PK\x03\x04".to_vec();
    for name in names {
        bytes.extend(
            [
                &b"PK\x01\x02"[..],
                &[0; 24],
                &[name.len() as u8],
                &[0; 17],
                name.as_bytes(),
            ]
            .concat(),
        );
    }
    [&bytes[..], b"PK\x05\x06", &[0; 12], &[4, 0, 0, 0, 0, 0]].concat()
}

pub(crate) const IR: &str =
    r#"<?xml version="1.0"?><net version="11"><data shape="2" offset="8" size="8"/></net>"#;

/// The FlatBuffer of a `.tflite` file whose one buffer lies after it, at this offset.
pub(crate) fn tflite_with_buffer(offset: u32, size: u32) -> Vec<u8> {
    let root = words(&[14 | 12 << 16, 4, 0, 8, 16, 3, 4]);
    let buffer = words(&[10 | 20 << 16, 4 << 16, 12, 12, offset, 0, size, 0]);
    [
        words(&[24]),
        b"TFL3".to_vec(),
        root,
        words(&[1, 16]),
        buffer,
    ]
    .concat()
}
