//! Conditions on the target: `target_os != "macos" and (platform_machine == "x86_64" or …)`.

use super::spelling;
use crate::spec::text::one_line;

const KEYS: [&str; 6] = [
    "target_os",
    "target_arch",
    "target_env",
    "sys_platform",
    "platform_system",
    "platform_machine",
];
const MAX_NESTING: usize = 32;

/// A parsed condition.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Marker {
    Compare {
        key: &'static str,
        equal: bool,
        value: String,
    },
    And(Box<Marker>, Box<Marker>),
    Or(Box<Marker>, Box<Marker>),
}

impl Marker {
    pub(super) fn parse(text: &str) -> Result<Marker, String> {
        let mut parser = Parser(text);
        let marker = parser.any_of(0)?;
        if parser.0.trim().is_empty() {
            Ok(marker)
        } else {
            Err(parser.expected("`and` or `or`"))
        }
    }

    /// Whether it is true of a target that gives each key this value.
    pub(super) fn holds(&self, value_of: &dyn Fn(&str) -> String) -> bool {
        match self {
            Marker::Compare { key, equal, value } => {
                value_of(key).eq_ignore_ascii_case(value) == *equal
            }
            Marker::And(left, right) => left.holds(value_of) && right.holds(value_of),
            Marker::Or(left, right) => left.holds(value_of) || right.holds(value_of),
        }
    }

    /// What to say of a value that no target has, and that is close to one.
    pub(super) fn misspelling(&self) -> Option<String> {
        match self {
            Marker::Compare { key, value, .. } => Some(format!(
                "{key} is never \"{value}\"; write \"{}\"",
                spelling::for_marker(key, value)?
            )),
            Marker::And(left, right) | Marker::Or(left, right) => {
                left.misspelling().or_else(|| right.misspelling())
            }
        }
    }

    pub(super) fn text(&self) -> String {
        let grouped = |side: &Marker| match side {
            Marker::Or(..) => format!("({})", side.text()),
            _ => side.text(),
        };
        match self {
            Marker::Compare { key, equal, value } => {
                format!("{key} {} \"{value}\"", if *equal { "==" } else { "!=" })
            }
            Marker::And(left, right) => format!("{} and {}", grouped(left), grouped(right)),
            Marker::Or(left, right) => format!("{} or {}", left.text(), right.text()),
        }
    }
}

/// What is left to parse.
struct Parser<'a>(&'a str);

impl Parser<'_> {
    fn any_of(&mut self, depth: usize) -> Result<Marker, String> {
        let mut marker = self.all_of(depth)?;
        while self.word("or") {
            marker = Marker::Or(Box::new(marker), Box::new(self.all_of(depth)?));
        }
        Ok(marker)
    }

    fn all_of(&mut self, depth: usize) -> Result<Marker, String> {
        let mut marker = self.term(depth)?;
        while self.word("and") {
            marker = Marker::And(Box::new(marker), Box::new(self.term(depth)?));
        }
        Ok(marker)
    }

    fn term(&mut self, depth: usize) -> Result<Marker, String> {
        if self.symbol("(") {
            if depth == MAX_NESTING {
                return Err(format!("the marker nests more than {MAX_NESTING} deep"));
            }
            let inner = self.any_of(depth + 1)?;
            return if self.symbol(")") {
                Ok(inner)
            } else {
                Err(self.expected("`)`"))
            };
        }
        let (key, equal, value);
        if self.0.trim_start().starts_with(['"', '\'']) {
            value = self.value()?;
            equal = self.operator()?;
            key = self.key()?;
        } else {
            key = self.key()?;
            equal = self.operator()?;
            value = self.value()?;
        }
        Ok(Marker::Compare { key, equal, value })
    }

    fn key(&mut self) -> Result<&'static str, String> {
        KEYS.into_iter()
            .find(|key| self.word(key))
            .ok_or_else(|| self.expected(&format!("one of {}", KEYS.join(", "))))
    }

    fn operator(&mut self) -> Result<bool, String> {
        if self.symbol("==") {
            Ok(true)
        } else if self.symbol("!=") {
            Ok(false)
        } else {
            Err(self.expected("`==` or `!=`"))
        }
    }

    fn value(&mut self) -> Result<String, String> {
        for quote in ['"', '\''] {
            let quoted = self
                .0
                .trim_start()
                .strip_prefix(quote)
                .and_then(|rest| rest.split_once(quote));
            if let Some((value, rest)) =
                quoted.filter(|(value, _)| !value.contains(|c: char| c == '"' || c.is_control()))
            {
                self.0 = rest;
                return Ok(value.to_owned());
            }
        }
        Err(self.expected("a value in straight quotes"))
    }

    /// Steps over `symbol`, if it comes next.
    fn symbol(&mut self, symbol: &str) -> bool {
        let Some(rest) = self.0.trim_start().strip_prefix(symbol) else {
            return false;
        };
        self.0 = rest;
        true
    }

    fn word(&mut self, word: &str) -> bool {
        let text = self.0.trim_start();
        let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let found = text[..text.len() - rest.len()].eq_ignore_ascii_case(word);
        if found {
            self.0 = rest;
        }
        found
    }

    fn expected(&self, what: &str) -> String {
        match self.0.trim() {
            "" => format!("the marker ends where it needs {what}"),
            rest => format!("the marker needs {what} at `{}`", one_line(rest)),
        }
    }
}
