//! The jump table of the extra `lazy`, as assembly that `load_lazy!` includes.
//!
//! Each function of a library gets a thunk that jumps through a slot:
//!
//! ```text
//! cuInit:  lea r11, [rip + slot]
//!          jmp qword ptr [r11]
//! slot:    .quad unbound, "cuda cuda cuInit"
//! ```
//!
//! Each has its own section, so the linker drops those that the program can't reach. The slots that
//! are left lie between two labels, and `lazy/` fills them. Until then they lead to a
//! function that names the call and exits, so no register has to be saved.
//!
//! Every symbol is weak or COMDAT, so several crates may have the same table. The text for each
//! library is in `.ifndef`, since one codegen unit may include it twice.

use std::fmt::Write;
use std::path::Path;

use super::directives::Directives;
use super::stage::{self, hash};
use crate::formats::lazy_function::LazyFunction;
use crate::formats::read_text;
use crate::spec::{Error, Format, Sdk, Target, file_name, push_new};

/// Writes the assembly for one target.
struct Assembler {
    text: String,
    is_coff: bool,
    is_x86: bool,
}

/// The thunks and slots for these functions of the library `stem`. `also_needs` is a symbol that
/// the linker must find in a static library.
pub(super) fn table(
    target: &Target,
    sdk: &'static Sdk,
    stem: &str,
    functions: &[String],
    also_needs: Option<&str>,
) -> String {
    let mut out = Assembler::new(target);
    let (start, end) = (marker_symbol(stem), end_symbol(stem));
    out.line(&format!(".ifndef {start}"));
    if let Some(symbol) = also_needs {
        out.line(&format!(".globl {symbol}"));
    }
    out.line(&format!(".text\n.p2align 2\n.Lmlfind_unbound_{stem}:"));
    out.line(if out.is_x86 {
        "mov rdi, [r11 + 8]\njmp {unbound}"
    } else {
        "ldr x0, [x16, 8]\nb {unbound}"
    });
    out.data_symbol(&start);
    for name in [functions, &[LazyFunction::never_called(stem)]].concat() {
        out.thunk(&LazyFunction {
            sdk: sdk.name.to_owned(),
            stem: stem.to_owned(),
            name,
        });
    }
    out.data_symbol(&end);
    out.line(".text\n.endif");
    out.text
}

/// The label before the slots of the library `stem`. A program has it only with that jump table.
pub(super) fn marker_symbol(stem: &str) -> String {
    format!("mlfind_{stem}_a")
}

/// The label after those slots.
fn end_symbol(stem: &str) -> String {
    format!("mlfind_{stem}_z")
}

/// Joins the files of `tables` into the one that `load_lazy!` includes, and tells rustc of it. With
/// no table, as on docs.rs, the macro still compiles, and gives an error.
pub(super) fn publish(
    target: &Target,
    tables: &[String],
    out_dir: &Path,
    directives: &mut Directives,
) -> Result<(), Error> {
    if !target.has_jump_table() {
        return Ok(());
    }
    let mut text = String::new();
    let mut stems = Vec::new();
    for table in tables.iter().map(Path::new) {
        text += &read_text(table).unwrap_or_default();
        push_new(&mut stems, file_name(&table.with_extension("")));
    }
    let symbol = format!(
        "mlfind_tables_{:016x}",
        hash(out_dir.as_os_str().as_encoded_bytes())
    );
    text += &list(target, &symbol, &stems);
    let file = out_dir.join("mlfind_thunks.s");
    directives.once("rustc-env", &format!("MLFIND_THUNKS={}", file.display()));
    directives.once("rustc-env", &format!("MLFIND_TABLES={symbol}"));
    stage::write(&file, text.as_bytes())
}

/// The symbol `list`, which leads to the slots of each of these libraries: a pointer and a count,
/// for pairs of labels.
fn list(target: &Target, list: &str, stems: &[String]) -> String {
    let mut out = Assembler::new(target);
    // The macro passes this operand, and rustc refuses one that is never named.
    out.line(&format!("// {{unbound}}\n.ifndef {list}"));
    out.data_symbol(list);
    out.line(&format!(".quad {list} + 16, {}", stems.len()));
    for stem in stems {
        // On ELF each crate keeps its own slots, since its table may have functions that another lacks.
        let local = if out.is_coff { "" } else { ".L" };
        out.line(&format!(
            ".quad {local}{}, {local}{}",
            marker_symbol(stem),
            end_symbol(stem)
        ));
    }
    out.line(".text\n.endif");
    out.text
}

impl Assembler {
    fn new(target: &Target) -> Assembler {
        Assembler {
            text: String::new(),
            is_coff: target.format() == Format::Pe,
            is_x86: target.architecture.cpu == "x86_64",
        }
    }

    fn line(&mut self, line: &str) {
        let _ = writeln!(self.text, "{line}");
    }

    /// Starts a section of data with this symbol. COFF sorts sections by what follows the `$`, and
    /// ELF keeps them in this order.
    fn data_symbol(&mut self, name: &str) {
        self.line(&if self.is_coff {
            format!(".section .data${name},\"dw\",discard,{name}\n.globl {name}")
        } else {
            format!(".section .data.{name},\"aw\"\n.weak {name}\n.hidden {name}")
        });
        self.line(&format!(".p2align 4\n{name}:\n.L{name}:"));
    }

    fn thunk(&mut self, function: &LazyFunction) {
        let LazyFunction { stem, name, .. } = function;
        let (slot, label) = (
            format!(".Lmlfind_slot_{stem}_{name}"),
            format!(".Lmlfind_name_{stem}_{name}"),
        );
        self.line(&if self.is_coff {
            format!(".section .text${name},\"xr\",discard,{name}\n.globl {name}")
        } else {
            format!(
                ".section .text.{name},\"ax\"\n.weak {name}\n.hidden {name}\n.type {name},%function"
            )
        });
        self.line(&format!(".p2align 4\n{name}:"));
        self.line(&if self.is_x86 {
            format!("lea r11, [rip + {slot}]\njmp qword ptr [r11]")
        } else {
            format!("adrp x16, {slot}\nadd x16, x16, :lo12:{slot}\nldr x17, [x16]\nbr x17")
        });
        self.line(&format!(
            "{label}: .byte {}\n.asciz \"{function}\"",
            LazyFunction::MARK
        ));
        self.line(&if self.is_coff {
            format!(".section .data$mlfind_{stem}_m,\"dw\",associative,{name}")
        } else {
            format!(".section .data.mlfind_{stem}_m.{name},\"aw\"")
        });
        self.line(&format!(
            ".p2align 4\n{slot}: .quad .Lmlfind_unbound_{stem}, {label} + 1"
        ));
        // Code that takes the function for a DLL's calls through this pointer. rust-lld would make
        // one up, and drop the thunk that it points at.
        if self.is_coff {
            self.line(&format!(
                ".section .rdata${name},\"dr\",discard,__imp_{name}"
            ));
            self.line(&format!(
                ".globl __imp_{name}\n.p2align 3\n__imp_{name}: .quad {name}"
            ));
        }
    }
}
