//! Other crates' builders, set up for a library's headers.

use super::Library;
#[cfg(feature = "bindgen")]
use crate::link::directives::BindgenWatcher;
use crate::link::{directives, kernels};
use crate::spec::Error;
use crate::system::{Env, c_compiler};

/// The builder of a library that has no files, as on docs.rs or under `MLFIND_DEFER`. There are no
/// headers to compile against, so its tools are the program that does nothing.
fn idle_build() -> cc::Build {
    let mut build = cc::Build::new();
    if cfg!(unix) {
        build
            .compiler("true")
            .archiver("true")
            .ranlib("true")
            .cargo_warnings(false);
    }
    build
}

impl Library {
    /// The C++ standard, if its API is C++.
    fn cxx_standard(&self) -> Option<&'static str> {
        self.sdk.cxx_standard(self.version())
    }

    /// The macros that its headers must be compiled with, and their values.
    fn defines(&self) -> &[(&str, &str)] {
        self.selected().map_or(&[], |selected| &selected.defines)
    }

    /// A [`cc::Build`] for a shim: with the include folders, and for a C++ SDK the language and its
    /// standard.
    ///
    /// ```no_run
    /// mlfind::link("armnn[headers]").cc().file("src/shim.cpp").compile("shim");
    /// println!("cargo:rerun-if-changed=src/shim.cpp");
    /// ```
    pub fn cc(&self) -> cc::Build {
        let mut build = match self.selection() {
            Some(selection) => {
                c_compiler::build(&Env::new(selection.env.clone()), &selection.target)
            }
            None => idle_build(),
        };
        build.includes(self.include_dirs());
        for (name, value) in self.defines() {
            build.define(name, *value);
        }
        if let Some(standard) = self.cxx_standard() {
            build.cpp(true).std(standard);
        }
        build
    }

    /// A [`cc::Build`] that compiles `.cu` files with this toolkit's own `nvcc`, against its
    /// headers and the runtime that was linked. It fails the build unless `cuda[nvcc]` was
    /// asked for.
    ///
    /// ```no_run
    /// mlfind::link("cuda[nvcc]").nvcc().file("src/kernels.cu").compile("kernels");
    /// println!("cargo:rerun-if-changed=src/kernels.cu");
    /// ```
    pub fn nvcc(&self) -> cc::Build {
        let mut build = self.cc();
        if let Some(place) = &self.place {
            if !kernels::configure(&mut build, &place.selection, place.index) {
                let text = format!(
                    "{} has no compiler for kernels: the requirement must ask for one as an extra",
                    self.sdk.title
                );
                directives::fail(
                    &Error::invalid(text),
                    &Env::new(place.selection.env.clone()),
                );
            }
        }
        build
    }

    /// A [`bindgen::Builder`] with the include folders, the target, its sysroot and the language
    /// set, which in a build script has Cargo watch every header that it reads.
    ///
    /// ```no_run
    /// let bindings = mlfind::link("onnxruntime[headers]")
    ///     .bindgen()
    ///     .header_contents("api.h", "#include <onnxruntime_c_api.h>")
    ///     .allowlist_item("Ort.*")
    ///     .generate()?;
    /// # Ok::<(), mlfind::bindgen::BindgenError>(())
    /// ```
    #[cfg(feature = "bindgen")]
    pub fn bindgen(&self) -> bindgen::Builder {
        let mut arguments: Vec<String> = self
            .include_dirs()
            .iter()
            .map(|dir| format!("-I{}", dir.display()))
            .collect();
        arguments.extend(
            self.defines()
                .iter()
                .map(|(name, value)| format!("-D{name}={value}")),
        );
        if let Some(standard) = self.cxx_standard() {
            arguments.extend(["-xc++".to_owned(), format!("-std={standard}")]);
        }
        let mut builder = bindgen::Builder::default();
        if let Some(selection) = self.selection() {
            let env = Env::new(selection.env.clone());
            // bindgen itself turns Cargo's triple into Clang's.
            if env
                .peek("TARGET")
                .is_none_or(|triple| *triple != *selection.target.triple)
            {
                let triple = selection
                    .target
                    .triple
                    .replace("riscv64gc", "riscv64")
                    .replace("-win7-", "-pc-");
                arguments.push(format!("--target={triple}"));
            }
            arguments.extend(
                selection
                    .sysroot
                    .iter()
                    .map(|root| format!("--sysroot={}", root.display())),
            );
            if env.in_build_script() {
                builder = builder.parse_callbacks(Box::new(BindgenWatcher));
            }
        }
        builder.clang_args(arguments)
    }
}
