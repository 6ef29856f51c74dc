//! One operator and its version, such as `>=1.17`.

use super::{Local, Version};
use crate::spec::error::Error;
use crate::spec::text::one_line;

/// One bound.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Clause {
    /// As written, less spaces: `20.08` means something that `20.8` does not.
    pub(super) text: String,
    pub(super) test: Test,
}

/// What a bound asks of a version, whichever operator it was written with.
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
        let invalid = |why: String| Error::invalid(format!("`{}` {why}", one_line(text)));
        let Some(operator) = OPERATORS
            .into_iter()
            .find(|operator| text.starts_with(operator))
        else {
            return Err(invalid(why_no_operator(text)));
        };
        let operand = text[operator.len()..].trim_start();
        let test = if operator == "===" {
            let allowed = |c: char| c.is_ascii_alphanumeric() || ".-_+!*".contains(c);
            if operand.is_empty() || !operand.chars().all(allowed) {
                return Err(invalid("needs one word after `===`".to_owned()));
            }
            Test::Spelled(operand.to_ascii_lowercase())
        } else if operand.contains(['<', '>', '=']) {
            return Err(invalid(
                "has two operators: write `>=` or `<=` as one, and a comma between bounds"
                    .to_owned(),
            ));
        } else if let Some(prefix) = operand.strip_suffix(".*") {
            Test::of_series(operator, prefix.parse()?).map_err(invalid)?
        } else {
            Test::of(operator, operand.parse()?).map_err(invalid)?
        };
        Ok(Clause {
            text: format!("{operator}{operand}"),
            test,
        })
    }

    pub(super) fn at_least(version: Version) -> Clause {
        Clause {
            text: format!(">={version}"),
            test: Test::AtLeast(version),
        }
    }

    pub(super) fn below(version: Version) -> Clause {
        Clause {
            text: format!("<{version}"),
            test: Test::Below(version),
        }
    }

    /// Whether the version is written as a year and a two-digit month.
    pub(super) fn looks_like_a_date(&self) -> bool {
        let month = self.text.split('.').nth(1).unwrap_or_default();
        month.bytes().take_while(u8::is_ascii_digit).count() == 2
    }
}

fn why_no_operator(text: &str) -> String {
    if text.trim_end_matches(".*").parse::<Version>().is_err() {
        format!("does not start with an operator ({})", OPERATORS.join(" "))
    } else if text.ends_with('*') {
        format!("needs an operator: write `=={text}`")
    } else {
        format!(
            "needs an operator, since pip and Cargo disagree on a bare version: write `=={text}` \
             for exactly that one, or `^{text}` for it and compatible later ones"
        )
    }
}

impl Test {
    /// The test for an operator and a version. The error reads after the bound's text.
    fn of(operator: &str, version: Version) -> Result<Test, String> {
        if !version.0.local.is_empty() && !["==", "!=", "="].contains(&operator) {
            return Err("has a local label, which only `==` and `!=` take".to_owned());
        }
        let length = version.0.release.len();
        let sharing = |numbers| Test::Within(version.clone(), version.next(numbers));
        Ok(match operator {
            "=" if version.is_plain() => Test::Within(version.earliest(), version.next(length)),
            "==" | "=" => Test::Is(version),
            "!=" => Test::IsNot(version),
            ">=" => Test::AtLeast(version),
            "<=" => Test::AtMost(version),
            ">" => Test::Above(version),
            "<" => Test::Below(version),
            "~=" if length == 1 => return Err(format!("needs two numbers, as in `~={version}.0`")),
            "~=" => sharing(length - 1),
            "~" => sharing(length.min(2)),
            // Cargo's `^` holds every number up to the first that is not zero.
            _ => sharing(
                version
                    .0
                    .release
                    .iter()
                    .position(|&n| n != 0)
                    .map_or(length, |first| first + 1),
            ),
        })
    }

    /// The test for an operator and a version that was followed by `.*`.
    fn of_series(operator: &str, prefix: Version) -> Result<Test, String> {
        if !prefix.is_plain() {
            return Err("has `.*` after something other than numbers".to_owned());
        }
        let start = prefix.earliest();
        let end = prefix.next(prefix.0.release.len());
        match operator {
            "==" | "=" => Ok(Test::Within(start, end)),
            "!=" => Ok(Test::Outside(start, end)),
            _ => Err("has `.*`, which only `==` and `!=` take".to_owned()),
        }
    }
    pub(super) fn passes(&self, v: &Version) -> bool {
        let is = |other: &Version| {
            if other.0.local.is_empty() {
                v.cmp_public(other).is_eq()
            } else {
                v == other
            }
        };
        match self {
            Test::AtLeast(bound) => v >= bound,
            Test::AtMost(bound) => v.cmp_public(bound).is_le(),
            Test::Above(bound) => {
                let without_post = v.with(|new| (new.post, new.dev) = (None, None));
                let post_release_of_bound =
                    v.0.post.is_some() && without_post.cmp_public(bound).is_eq();
                v.cmp_public(bound).is_gt() && !post_release_of_bound
            }
            Test::Below(bound) if bound.0.pre.is_some() || bound.0.dev.is_some() => v < bound,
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
    let public = edge.with(|new| new.local.clear());
    let next_dev_or_post = public.with(|new| match new.dev {
        Some(dev) => new.dev = Some(dev + 1),
        None => (new.post, new.dev) = (Some(new.post.map_or(0, |post| post + 1)), Some(0)),
    });
    let next_pre = public.earliest().with(|new| {
        (new.pre, new.post) = (new.pre.map(|(stage, n)| (stage, n + 1)), None);
    });
    let labelled = public.with(|new| new.local = vec![Local::Word("~".to_owned())]);
    [
        edge.clone(),
        labelled,
        next_dev_or_post,
        next_pre,
        edge.next(depth).earliest(),
    ]
}
