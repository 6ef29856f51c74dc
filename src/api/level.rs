//! A check at compile time that the linked release has the API level that a crate was built for.

/// Fails to compile if the release of an SDK that this crate's build script linked has a lower
/// minor version than `level`. That number is ONNX Runtime's API level, which `ort`'s `api-N`
/// features raise.
///
/// It also fails if the build script linked no SDK of that name, so after `try_link`, put it under
/// the SDK's cfg. It needs no feature of mlfind, and passes on docs.rs.
///
/// ```ignore
/// mlfind::assert_api_level!("onnxruntime", ort::MINOR_VERSION);
/// ```
#[macro_export]
macro_rules! assert_api_level {
    ($sdk:literal, $level:expr) => {
        const _: () = $crate::__assert_api_level($crate::__record!(), $sdk, $level as u64);
    };
}

/// The text of this crate's record. rust-analyzer rejects `env!` with a message.
#[doc(hidden)]
#[macro_export]
macro_rules! __record {
    () => {{
        const RECORD: &str = match ::core::option_env!("MLFIND_BUILT") {
            ::core::option::Option::Some(record) => record,
            ::core::option::Option::None => ::core::panic!(
                "mlfind has no record of a build to read: add mlfind to [build-dependencies], and \
                 call mlfind::link(\"<sdk>\") in this crate's build.rs, or mlfind::inherit() if a \
                 dependency does the linking"
            ),
        };
        RECORD
    }};
}

/// Text that is put together at compile time, where there is no `format!`.
struct ConstText {
    bytes: [u8; 256],
    len: usize,
}

impl ConstText {
    const fn text(mut self, text: &str) -> ConstText {
        let mut rest = text.as_bytes();
        while let [byte, after @ ..] = rest {
            if self.len < self.bytes.len() {
                self.bytes[self.len] = *byte;
                self.len += 1;
            }
            rest = after;
        }
        self
    }

    const fn number(self, number: u64) -> ConstText {
        const DIGITS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
        let start = if number >= 10 {
            self.number(number / 10)
        } else {
            self
        };
        start.text(DIGITS[(number % 10) as usize])
    }

    const fn panic(self) -> ! {
        match core::str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => panic!("{}", text),
            Err(_) => panic!("the name of the SDK is too long"),
        }
    }
}

/// What follows `start` in `text`, whatever the case of either.
const fn after<'a>(mut text: &'a [u8], mut start: &[u8]) -> Option<&'a [u8]> {
    while let ([found, text_rest @ ..], [wanted, start_rest @ ..]) = (text, start) {
        if !found.eq_ignore_ascii_case(wanted) {
            return None;
        }
        (text, start) = (text_rest, start_rest);
    }
    if start.is_empty() { Some(text) } else { None }
}

/// The number that `text` starts with, and what follows it and its dot.
const fn leading_number(mut text: &[u8]) -> (u64, Option<&[u8]>) {
    let mut number = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        number = number * 10 + (*digit - b'0') as u64;
        text = rest;
    }
    (number, after(text, b"."))
}

/// In `record`, an SDK starts with the fields `sdk=onnxruntime` and `version=1.23.2`.
#[doc(hidden)]
pub const fn __assert_api_level(record: &str, sdk: &str, level: u64) {
    let message = ConstText {
        bytes: [0; 256],
        len: 0,
    };
    let mut is_linked = false;
    let mut rest = record.as_bytes();
    while let [_, next @ ..] = rest {
        rest = next;
        let Some(name) = after(rest, b"\tsdk=") else {
            continue;
        };
        let Some([b'\t', fields @ ..]) = after(name, sdk.as_bytes().trim_ascii()) else {
            continue;
        };
        is_linked = true;
        let Some(version) = after(fields, b"version=") else {
            continue;
        };
        let (major, Some(after_major)) = leading_number(version) else {
            continue;
        };
        let (minor, _) = leading_number(after_major);
        if minor < level {
            message
                .text("this program asks for API level ")
                .number(level)
                .text(", but the build script linked ")
                .text(sdk)
                .text(" ")
                .number(major)
                .text(".")
                .number(minor)
                .text("; require `")
                .text(sdk)
                .text(">=")
                .number(major)
                .text(".")
                .number(level)
                .text("` there")
                .panic();
        }
    }
    if !is_linked {
        message
            .text("the build script linked no SDK called `")
            .text(sdk)
            .text("`; write the name that `mlfind::link` was given")
            .panic();
    }
}
