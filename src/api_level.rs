//! A check at compile time that the linked release has the API level that a crate was built for.

/// Fails to compile if the release of an SDK that this crate's build script linked has a lower
/// minor version than `level`. That number is ONNX Runtime's API level, which `ort`'s `api-N`
/// features raise.
///
/// It needs no feature of mlfind, and passes if nothing was linked, as on docs.rs.
///
/// ```ignore
/// mlfind::assert_api_level!("onnxruntime", ort::MINOR_VERSION);
/// ```
#[macro_export]
macro_rules! assert_api_level {
    ($sdk:literal, $level:expr) => {
        const _: () = $crate::__assert_api_level(
            env!(
                "MLFIND_BUILT",
                "the build script must call mlfind::link or mlfind::inherit"
            ),
            $sdk,
            $level as u64,
        );
    };
}

/// Text that is put together at compile time, where there is no `format!`.
struct ConstText {
    bytes: [u8; 256],
    len: usize,
}

impl ConstText {
    const fn text(&mut self, text: &str) -> &mut ConstText {
        let mut rest = text.as_bytes();
        while let [byte, after @ ..] = rest {
            self.bytes[self.len] = *byte;
            self.len += 1;
            rest = after;
        }
        self
    }

    const fn number(&mut self, number: u64) -> &mut ConstText {
        if number >= 10 {
            self.number(number / 10);
        }
        self.bytes[self.len] = b'0' + (number % 10) as u8;
        self.len += 1;
        self
    }
}

/// The number that `text` starts with, and what follows it.
const fn leading_number(mut text: &[u8]) -> (u64, &[u8]) {
    let mut number = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        number = number * 10 + (*digit - b'0') as u64;
        text = rest;
    }
    (number, text)
}

/// Whether the next word of `text`, after the one that it is in, starts with `name`.
const fn is_followed_by(mut text: &[u8], mut name: &[u8]) -> bool {
    while let [byte, rest @ ..] = text {
        text = rest;
        if *byte == b' ' {
            break;
        }
    }
    while let ([own, text_rest @ ..], [wanted, name_rest @ ..]) = (text, name) {
        if *own != *wanted {
            return false;
        }
        (text, name) = (text_rest, name_rest);
    }
    name.is_empty()
}

/// `record` has, for each SDK, a space, its version, a space and its requirement.
#[doc(hidden)]
pub const fn __assert_api_level(record: &str, sdk: &str, level: u64) {
    let mut rest = record.as_bytes();
    while let [byte, after @ ..] = rest {
        rest = after;
        let (b' ', (major, [b'.', after_major @ ..])) = (*byte, leading_number(after)) else {
            continue;
        };
        let (minor, after_minor) = leading_number(after_major);
        if minor < level && is_followed_by(after_minor, sdk.as_bytes()) {
            let mut message = ConstText {
                bytes: [0; 256],
                len: 0,
            };
            message
                .text("this program asks for API level ")
                .number(level)
                .text(", but the build script linked ");
            message
                .text(sdk)
                .text(" ")
                .number(major)
                .text(".")
                .number(minor);
            message
                .text("; require `")
                .text(sdk)
                .text(">=")
                .number(major)
                .text(".")
                .number(level)
                .text("` there");
            if let Ok(text) = core::str::from_utf8(message.bytes.split_at(message.len).0) {
                panic!("{}", text);
            }
        }
    }
}
