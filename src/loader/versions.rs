//! Symbol versions, such as `GLIBC_2.38`, that one library asks of another.

use crate::inspect::Binary;
use crate::text::first_numbers;

/// A symbol version that a library lacks.
pub(crate) struct Unmet {
    pub(crate) wanted: String,
    /// The highest version of the same family that the library has.
    pub(crate) newest: Option<String>,
}

/// `GLIBC_` for `GLIBC_2.38`.
fn family(version: &str) -> &str {
    version.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

fn numbers(version: &str) -> Option<Vec<u64>> {
    first_numbers(&version[family(version).len()..])
}

/// Of each family, the highest version that `user` asks of the library `needed` and `supplier`
/// lacks. The loader lets a library with no versions at all pass.
pub(crate) fn unmet(user: &Binary, needed: &str, supplier: &Binary) -> Vec<Unmet> {
    let defined = &supplier.version_definitions;
    let mut unmet: Vec<Unmet> = Vec::new();
    if defined.is_empty() {
        return unmet;
    }
    for version_need in &user.version_needs {
        let version = &version_need.version;
        if version_need.library != needed || defined.contains(version) {
            continue;
        }
        match unmet
            .iter_mut()
            .find(|known| family(&known.wanted) == family(version))
        {
            Some(known) if numbers(&known.wanted) < numbers(version) => {
                known.wanted.clone_from(version)
            }
            Some(_) => {}
            None => {
                let same_family = defined.iter().filter(|own| family(own) == family(version));
                let newest = same_family.max_by_key(|own| numbers(own)).cloned();
                unmet.push(Unmet {
                    wanted: version.clone(),
                    newest,
                });
            }
        }
    }
    unmet
}
