//! Runs NVIDIA's assembler.

use std::path::{Path, PathBuf};
use std::process::Command;

use warploom_abi::architecture::{Architecture, Target};
use warploom_abi::nvidia as abi;
use warploom_abi::unit::{DeviceOptions, Transformation};
use warploom_codegen::nvidia;
use warploom_codegen::nvidia::registers::{self, Limit};

use crate::report::{self, Result};
use crate::{files, process, tools};

pub(super) type Cubins = Vec<(Architecture, Vec<u8>)>;

/// `ptxas`, if it is installed.
pub(super) struct Assembler<'a> {
    /// Where the PTX is written for it.
    pub file: PathBuf,
    pub options: &'a DeviceOptions,
}

/// What the assembler made, or else its messages.
type Verdict<T> = std::result::Result<T, String>;

struct Assembled {
    cubin: Vec<u8>,
    /// With what `-v` adds.
    messages: String,
}

impl Assembler<'_> {
    /// Makes the target's cubins, and raises the version of `ptx` if that is needed.
    pub fn assemble(&self, ptx: &mut String, target: &Target) -> Result<Verdict<Cubins>> {
        files::write(self.file.clone(), &*ptx)?;
        let Some(ptxas) = &tools::nvidia().ptxas else { return Ok(Ok(Vec::new())) };
        let Some((&first, others)) = target.cubins.split_first() else {
            // Its errors would otherwise wait for the driver, which then refuses the whole module.
            let verdict = self.settle_version(ptxas, ptx, target.architecture)?;
            return Ok(verdict
                .map(|assembled| self.pass_on(&assembled.messages))
                .map(|()| Vec::new()));
        };

        // The first settles the version and the forms, and the others can then run side by side.
        let cubin = match self.make_cubin(ptxas, ptx, first, true)? {
            Ok(cubin) => cubin,
            Err(messages) => return Ok(Err(messages)),
        };
        let more = process::map(others, |&architecture| {
            Ok(self
                .make_cubin(ptxas, &mut ptx.clone(), architecture, false)?
                .map(|it| (architecture, it)))
        })?;
        Ok([Ok((first, cubin))].into_iter().chain(more).collect())
    }

    fn make_cubin(
        &self,
        ptxas: &Path,
        ptx: &mut String,
        architecture: Architecture,
        is_first: bool,
    ) -> Result<Verdict<Vec<u8>>> {
        let mut assembled = match self.settle_version(ptxas, ptx, architecture)? {
            Ok(assembled) => assembled,
            Err(messages) => return Ok(Err(messages)),
        };
        if is_first {
            let longer = self.add_cramped_forms(ptxas, ptx, architecture, &assembled.messages)?;
            assembled = longer.unwrap_or(assembled);
        }
        if self.options.allows(Transformation::Widening) && !self.options.unoptimized {
            let limits = registers::candidates(ptx, &assembled.messages, architecture);
            assembled = self.try_limits(ptxas, ptx, architecture, limits)?.unwrap_or(assembled);
        }
        self.pass_on(&assembled.messages);
        Ok(Ok(assembled.cubin))
    }

    fn settle_version(
        &self,
        ptxas: &Path,
        ptx: &mut String,
        architecture: Architecture,
    ) -> Result<Verdict<Assembled>> {
        loop {
            let verdict = self.run(ptxas, &self.file, ptx, architecture)?;
            let raised = verdict.as_ref().err().and_then(|said| nvidia::raise_version(ptx, said));
            let Some(raised) = raised else { return Ok(verdict) };
            *ptx = raised;
            files::write(self.file.clone(), &*ptx)?;
        }
    }

    /// Assembles again with more forms of some kernels, if any need them. A callee that takes too many registers rules them out.
    fn add_cramped_forms(
        &self,
        ptxas: &Path,
        ptx: &mut String,
        architecture: Architecture,
        messages: &str,
    ) -> Result<Option<Assembled>> {
        let forms = registers::cramped_forms(ptx, messages);
        if forms.is_empty() {
            return Ok(None);
        }

        let longer = format!("{ptx}{forms}");
        files::write(self.file.clone(), &longer)?;
        let assembled = self.run(ptxas, &self.file, &longer, architecture)?.ok();
        if assembled.is_some() {
            *ptx = longer;
        }
        files::write(self.file.clone(), &*ptx)?;
        Ok(assembled)
    }

    /// Assembles again with those of `limits` that can be met, if any can.
    fn try_limits(
        &self,
        ptxas: &Path,
        ptx: &str,
        architecture: Architecture,
        mut limits: Vec<Limit>,
    ) -> Result<Option<Assembled>> {
        let file = self.file.with_extension(format!("limited{architecture}.ptx"));
        while !limits.is_empty() {
            files::write(file.clone(), registers::limited(ptx, &limits))?;
            let Ok(assembled) = self.run(ptxas, &file, ptx, architecture)? else { break };

            let tried = limits.len();
            limits.retain(|limit| limit.is_met(&assembled.messages));
            if limits.len() == tried {
                return Ok(Some(assembled));
            }
        }
        Ok(None)
    }

    fn run(
        &self,
        ptxas: &Path,
        file: &Path,
        ptx: &str,
        architecture: Architecture,
    ) -> Result<Verdict<Assembled>> {
        let cubin = file.with_extension(format!("{architecture}.cubin"));
        let mut command = Command::new(ptxas);
        command.args(&self.options.assembler_options).arg(format!("-arch=sm_{architecture}"));
        command.args(abi::calls_device_runtime(ptx).then_some("--compile-only"));
        command.args((!self.is_verbose()).then_some("-v")).arg(file).arg("-o").arg(&cubin);

        let said = process::capture(&mut command)?;
        let messages = String::from_utf8_lossy(&said.stderr).into_owned();
        if !said.status.success() {
            return Ok(Err(self.wanted(&messages)));
        }
        Ok(Ok(Assembled { cubin: files::read(&cubin)?, messages }))
    }

    fn is_verbose(&self) -> bool {
        self.options.assembler_options.iter().any(|it| it == "-v" || it == "--verbose")
    }

    /// Without the figures, unless the user asked for those too.
    fn wanted(&self, messages: &str) -> String {
        let is_figure =
            |line: &str| line.starts_with("ptxas info") || line.contains("bytes stack frame");
        messages
            .split_inclusive('\n')
            .filter(|line| self.is_verbose() || !is_figure(line))
            .collect()
    }

    /// A user who gives the assembler options sees what it says.
    fn pass_on(&self, messages: &str) {
        if !self.options.assembler_options.is_empty() {
            report::forward(self.wanted(messages).as_bytes());
        }
    }
}
