//! The text that each slot of a jump table points at: `mlfind-lazy cuda cublas cublasCreate_v2`.

use std::fmt;

const START: &str = "mlfind-lazy";

/// A function that a program calls through its jump table.
#[derive(Clone, PartialEq)]
pub(crate) struct LazyFunction {
    /// The name of its SDK.
    pub(crate) sdk: String,
    /// The stem of the library that has it.
    pub(crate) stem: String,
    pub(crate) name: String,
}

impl LazyFunction {
    /// The byte before the text. It is rare in code, so `--program` finds each text quickly.
    pub(crate) const MARK: u8 = 0x9d;

    /// A thunk that nothing calls. If a program has it, the linker has dropped no thunk, as under
    /// `-Clink-dead-code`, and the table does not tell what the program calls.
    pub(crate) fn never_called(stem: &str) -> String {
        format!("mlfind_never_called_{stem}")
    }

    pub(crate) fn parse(text: &str) -> Option<LazyFunction> {
        let [START, sdk, stem, name] = text.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(LazyFunction {
            sdk: sdk.to_owned(),
            stem: stem.to_owned(),
            name: name.to_owned(),
        })
    }

    /// Those of a program's `functions` that it is known to call.
    pub(crate) fn required(functions: &[LazyFunction]) -> Vec<LazyFunction> {
        let untrimmed: Vec<&str> = functions
            .iter()
            .filter(|function| function.name == Self::never_called(&function.stem))
            .map(|function| &*function.stem)
            .collect();
        functions
            .iter()
            .filter(|function| !untrimmed.contains(&&*function.stem))
            .cloned()
            .collect()
    }

    /// The functions in the jump table of the program at `path`.
    #[cfg(feature = "cli")]
    pub(crate) fn in_program(path: &std::path::Path) -> std::io::Result<Vec<LazyFunction>> {
        use std::io::{BufRead, BufReader, Read};
        const LONGEST: u64 = 1024;
        let mut file = BufReader::with_capacity(1 << 18, std::fs::File::open(path)?);
        let mut functions = Vec::new();
        while file.skip_until(Self::MARK)? > 0 {
            if file.fill_buf()?.first() == START.as_bytes().first() {
                let mut text = Vec::new();
                file.by_ref().take(LONGEST).read_until(0, &mut text)?;
                // What only began like a text may run into a real one.
                let last = text
                    .rsplit(|byte| *byte == Self::MARK)
                    .next()
                    .unwrap_or_default();
                functions.extend(Self::parse(
                    String::from_utf8_lossy(last).trim_end_matches('\0'),
                ));
            }
        }
        Ok(functions)
    }
}

impl fmt::Display for LazyFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{START} {} {} {}", self.sdk, self.stem, self.name)
    }
}
