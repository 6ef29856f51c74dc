//! Other crates' builders, set up for a library's headers.

use crate::Library;
use crate::search::compiler;
use crate::search::env::Env;

impl Library {
    /// The C++ standard, if its API is C++.
    pub(super) fn cxx(&self) -> Option<&'static str> {
        self.sdk
            .headers
            .cxx
            .map(|standard| standard(self.version()))
    }

    /// A [`cc::Build`] for a shim: with the include folders, and for a C++ SDK the language and its
    /// standard.
    ///
    /// ```no_run
    /// mlfind::link("armnn[headers]").cc().file("src/shim.cpp").compile("shim");
    /// println!("cargo:rerun-if-changed=src/shim.cpp");
    /// ```
    pub fn cc(&self) -> cc::Build {
        let of_choice = self
            .place
            .as_ref()
            .map(|(choice, _)| compiler::build(&Env::new(choice.env.clone()), &choice.target));
        let mut build = of_choice.unwrap_or_default();
        build.includes(self.include_dirs());
        if let Some(standard) = self.cxx() {
            build.cpp(true).std(standard);
        }
        build
    }

    /// A [`bindgen::Builder`] with the include folders, the target, its sysroot and the language set,
    /// which in a build script has Cargo watch every header that it reads.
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
            self.cxx()
                .into_iter()
                .flat_map(|standard| ["-xc++".to_owned(), format!("-std={standard}")]),
        );
        let mut builder = bindgen::Builder::default();
        if let Some((choice, _)) = &self.place {
            let env = Env::new(choice.env.clone());
            // bindgen itself turns Cargo's triple into Clang's.
            if env
                .peek("TARGET")
                .is_none_or(|triple| *triple != *choice.target.triple)
            {
                let triple = choice
                    .target
                    .triple
                    .replace("riscv64gc", "riscv64")
                    .replace("-win7-", "-pc-");
                arguments.push(format!("--target={triple}"));
            }
            arguments.extend(
                choice
                    .sysroot
                    .iter()
                    .map(|root| format!("--sysroot={}", root.display())),
            );
            if env.in_build_script() {
                // A header that is given as text has no file, and to watch one would rerun every build.
                builder = builder.parse_callbacks(Box::new(Watch));
            }
        }
        builder.clang_args(arguments)
    }
}

#[cfg(feature = "bindgen")]
#[derive(Debug)]
struct Watch;

#[cfg(feature = "bindgen")]
impl bindgen::callbacks::ParseCallbacks for Watch {
    fn header_file(&self, path: &str) {
        self.include_file(path);
    }

    fn include_file(&self, path: &str) {
        let (mut directives, path) = (super::Directives::new(), std::path::Path::new(path));
        if path.exists() {
            directives.path("rerun-if-changed", path);
        }
        directives.flush();
    }

    fn read_env_var(&self, name: &str) {
        let mut directives = super::Directives::new();
        directives.once("rerun-if-env-changed", name);
        directives.flush();
    }
}
