//! One operator and its version, such as `>=1.17`.

use super::version::{Local, Version};
use crate::Error;
use crate::text::one_line;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Clause {
    /// As written, less spaces: `20.08` means something that `20.8` does not.
    pub(super) text: String,
    pub(super) test: Test,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Test {
    AtLeast(Version),
    AtMost(Version),
    Above(Version),
    Below(Version),
    Is(Version),
    IsNot(Version),
    /// From the first version up to, but without, the second release and its pre-releases.
    Within(Version, Version),
    Outside(Version, Version),
    Spelled(String),
}

/// Longer operators come before the shorter ones that they start with.
const OPERATORS: [&str; 11] = ["===", "==", "!=", "<=", ">=", "~=", "<", ">", "^", "~", "="];

impl Clause {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let invalid = |why: String| Err(Error::invalid(format!("`{}` {why}", one_line(text))));
        let Some(operator) = OPERATORS
            .into_iter()
            .find(|operator| text.starts_with(operator))
        else {
            return invalid(match text.trim_end_matches(".*").parse::<Version>() {
                Ok(_) if text.ends_with('*') => format!("needs an operator: write `=={text}`"),
                Ok(_) => format!(
                    "needs an operator, since pip and Cargo disagree on a bare version: \
                     write `=={text}` for exactly that one, or `^{text}` for it and compatible later ones"
                ),
                Err(_) => format!("does not start with an operator ({})", OPERATORS.join(" ")),
            });
        };
        let operand = text[operator.len()..].trim_start();
        let clause = |test| {
            Ok(Clause {
                text: format!("{operator}{operand}"),
                test,
            })
        };

        if operator == "===" {
            let allowed = |c: char| c.is_ascii_alphanumeric() || ".-_+!*".contains(c);
            if operand.is_empty() || !operand.chars().all(allowed) {
                return invalid("needs one word after `===`".to_owned());
            }
            return clause(Test::Spelled(operand.to_ascii_lowercase()));
        }
        if operand.contains(['<', '>', '=']) {
            return invalid(
                "has two operators: write `>=` or `<=` as one, and a comma between bounds"
                    .to_owned(),
            );
        }
        let prefix = operand.strip_suffix(".*");
        let version: Version = prefix.unwrap_or(operand).parse()?;
        let length = version.release.len();
        if !version.local.is_empty() && !["==", "!=", "="].contains(&operator) {
            return invalid("has a local label, which only `==` and `!=` take".to_owned());
        }
        let up_to = |length| Test::Within(version.clone(), version.next(length));
        clause(match operator {
            _ if prefix.is_some() && !version.is_plain() => {
                return invalid("has `.*` after something other than numbers".to_owned());
            }
            "==" | "=" if prefix.is_some() => {
                Test::Within(version.earliest(), version.next(length))
            }
            "!=" if prefix.is_some() => Test::Outside(version.earliest(), version.next(length)),
            _ if prefix.is_some() => {
                return invalid("has `.*`, which only `==` and `!=` take".to_owned());
            }
            "=" if version.is_plain() => Test::Within(version.earliest(), version.next(length)),
            "==" | "=" => Test::Is(version),
            "!=" => Test::IsNot(version),
            ">=" => Test::AtLeast(version),
            "<=" => Test::AtMost(version),
            ">" => Test::Above(version),
            "<" => Test::Below(version),
            "~=" if length == 1 => {
                return invalid(format!("needs two numbers, as in `~={version}.0`"));
            }
            "~=" => up_to(length - 1),
            "~" => up_to(length.min(2)),
            _ => up_to(
                version
                    .release
                    .iter()
                    .position(|&n| n != 0)
                    .map_or(length, |first| first + 1),
            ),
        })
    }

    /// Whether the version is written as a year and a two-digit month.
    pub(super) fn looks_like_a_date(&self) -> bool {
        let month = self.text.split('.').nth(1).unwrap_or_default();
        month.bytes().take_while(u8::is_ascii_digit).count() == 2
    }
}

impl Test {
    pub(super) fn passes(&self, v: &Version) -> bool {
        let is = |other: &Version| {
            if other.local.is_empty() {
                v.cmp_public(other).is_eq()
            } else {
                v == other
            }
        };
        match self {
            Test::AtLeast(bound) => v >= bound,
            Test::AtMost(bound) => v.cmp_public(bound).is_le(),
            Test::Above(bound) => {
                let without_post = Version {
                    post: None,
                    dev: None,
                    ..v.clone()
                };
                let post_release_of_bound =
                    v.post.is_some() && without_post.cmp_public(bound).is_eq();
                v.cmp_public(bound).is_gt() && !post_release_of_bound
            }
            Test::Below(bound) if bound.pre.is_some() || bound.dev.is_some() => v < bound,
            Test::Below(bound) => *v < bound.earliest(),
            Test::Is(other) => is(other),
            Test::IsNot(other) => !is(other),
            Test::Within(start, end) => v >= start && *v < end.earliest(),
            Test::Outside(start, end) => v < start || *v >= end.earliest(),
            Test::Spelled(text) => v.to_string() == *text,
        }
    }

    /// The versions at which the answer can change.
    pub(super) fn edges(&self) -> Vec<Version> {
        match self {
            Test::AtLeast(v)
            | Test::AtMost(v)
            | Test::Above(v)
            | Test::Below(v)
            | Test::Is(v)
            | Test::IsNot(v) => {
                vec![v.clone()]
            }
            Test::Within(start, end) | Test::Outside(start, end) => {
                vec![start.clone(), end.earliest()]
            }
            Test::Spelled(text) => text.parse().into_iter().collect(),
        }
    }
}

/// `edge` and the versions closest above it. Any range that is not empty starts at one of these.
/// `depth` is more numbers than any version in play has.
pub(super) fn at_and_just_above(edge: &Version, depth: usize) -> [Version; 5] {
    let public = Version {
        local: Vec::new(),
        ..edge.clone()
    };
    let next_dev_or_post = match edge.dev {
        Some(dev) => Version {
            dev: Some(dev + 1),
            ..public.clone()
        },
        None => Version {
            post: Some(edge.post.map_or(0, |post| post + 1)),
            ..public.earliest()
        },
    };
    let next_pre = Version {
        pre: edge.pre.map(|(stage, n)| (stage, n + 1)),
        post: None,
        ..public.earliest()
    };
    let labelled = Version {
        local: vec![Local::Word("~".to_owned())],
        ..public
    };
    [
        edge.clone(),
        labelled,
        next_dev_or_post,
        next_pre,
        edge.next(depth).earliest(),
    ]
}
