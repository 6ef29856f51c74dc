//! Bounds as a package manager takes them.

use super::VersionReq;
use super::clause::{Clause, Test};
use crate::spec::collections::push_new;

impl VersionReq {
    /// The same bounds, simplified, in the operators that both pip and conda know.
    ///
    /// With `coarse`, our versions have only that many numbers while the packages' have more, so
    /// that 12.9 stands for 12.9.*. `None` if a bound pins more numbers than ours have.
    pub(crate) fn for_packages(&self, coarse: Option<usize>) -> Option<String> {
        let mut split = VersionReq::default();
        for clause in &self.clauses {
            match &clause.test {
                Test::Within(start, end) => {
                    let start = start.with(|new| new.dev = None);
                    split.clauses.push(Clause::at_least(start));
                    split.clauses.push(Clause::below(end.clone()));
                }
                _ => split.clauses.push(clause.clone()),
            }
        }
        let mut bounds = Vec::new();
        for clause in &split.simplified().clauses {
            push_new(&mut bounds, spell(clause, coarse)?);
        }
        Some(bounds.join(","))
    }
}

fn spell(clause: &Clause, coarse: Option<usize>) -> Option<String> {
    Some(match (&clause.test, coarse) {
        (Test::Is(v), Some(parts)) if *v != v.prefix(parts) => return None,
        (Test::Is(v), Some(parts)) => format!("=={}.*", v.prefix(parts)),
        (Test::IsNot(v), Some(parts)) => format!("!={}.*", v.prefix(parts)),
        (Test::AtMost(v), Some(parts)) => format!("<{}", v.next(parts)),
        (Test::Above(v), Some(parts)) => format!(">={}", v.next(parts)),
        (Test::AtLeast(v), Some(parts)) if *v > v.prefix(parts) => format!(">={}", v.next(parts)),
        (Test::Is(v), None) => format!("=={v}"),
        (Test::Spelled(spelled), None) => format!("=={spelled}"),
        (Test::Spelled(spelled), Some(_)) => format!("=={spelled}.*"),
        _ => clause.text.clone(),
    })
}
