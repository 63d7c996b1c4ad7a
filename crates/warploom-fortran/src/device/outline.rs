//! Host statements that run on the device, each as a kernel and its launcher.
//!
//! What the statement names is *captured*: Fortran passes it to the launcher, the launcher to the
//! kernel, and the kernel's parameter stands for the nodes that named it.

mod arrays;
mod loops;
mod mentions;
mod scalars;

use warploom_abi::unit::Launch;
use xxhash_rust::xxh3::xxh3_64;

use super::boundary::{Boundary, HostArray};
use super::writer::{Binding, Writer};
use super::{Argument, Launcher, Passing, Result, cpp, names};
use crate::model::*;

/// The most threads in a block of `wf::Loop`.
const LOOP_THREADS: i64 = 256;

/// The block that `wf::Loop` gives a CPU, unless the rows are shorter than a warp.
const BLOCK_ON_CPU: [u32; 3] = [32, 1, 1];

/// How many iterations of a small body a thread has in flight.
const UNROLL: i64 = 4;

/// The patch of a loop that is no stencil.
const ONE_ROW: [i64; 2] = [1, 1];

/// A patch of several planes has many loads to keep in flight. Unless `ptxas` is told that this many blocks on a
/// multiprocessor will do, it saves registers by waiting for them one by one. `wf::stencil_threads`
/// counts on this.
const STENCIL_BLOCKS: i64 = 4;

/// Fortran's names have at most 63 characters.
const LONGEST_STEM: usize = 32;

#[derive(Default)]
struct Outline {
    boundary: Boundary,
    arguments: Vec<Argument>,
    /// How many reductions the kernel has.
    reductions: i64,
    /// The kernel's statements after its iterations.
    epilogue: Vec<cpp::Stmt>,
    /// The launcher's statements after the launch.
    finish: Vec<cpp::Stmt>,
}

/// How the iterations are spread over threads.
struct Mapping {
    /// The launcher's expressions for the iterations of each loop, innermost first.
    counts: Vec<cpp::Expr>,
    /// The type in which the kernel counts.
    counter: cpp::Type,
    /// `None` for one thread, in order.
    unroll: Option<i64>,
    /// The rows and planes of which a thread takes a point each, on an NVIDIA GPU.
    patch: [i64; 2],
}

fn tiles() -> cpp::Expr {
    cpp::Expr::name("Tiles")
}

fn launch_loop() -> cpp::Expr {
    cpp::Expr::name("Loop")
}

/// The parameters of the lambda that does one iteration.
fn counters() -> [cpp::Expr; 3] {
    ["I", "J", "K"].map(cpp::Expr::name)
}

/// The place of the current iteration in the order of the loops.
fn position() -> cpp::Expr {
    cpp::support("position", [tiles()].into_iter().chain(counters()))
}

/// The header's template for a reduction.
fn combiner(op: ReductionOp) -> &'static str {
    match op {
        ReductionOp::Add => "Sum",
        ReductionOp::Multiply => "Product",
        ReductionOp::Max => "Max",
        ReductionOp::Min => "Min",
        ReductionOp::Iand => "Iand",
        ReductionOp::Ior => "Ior",
        ReductionOp::Ieor => "Ieor",
        ReductionOp::And => "And",
        ReductionOp::Or => "Or",
        ReductionOp::Eqv => "Eqv",
        ReductionOp::Neqv => "Neqv",
    }
}

impl Outline {
    fn receive(&mut self, expr: &Expr, passing: Passing, ty: cpp::Type, name: String) -> cpp::Expr {
        self.arguments.push(Argument { expr: expr.clone(), passing });
        self.boundary.receive(ty, name)
    }

    /// Has the kernel combine its threads' values of `name`. Gives the reduction's number.
    fn reduce(&mut self, name: &str, combiner: &cpp::Type, is_serial: bool) -> cpp::Expr {
        let number = cpp::Expr::Int(self.reductions);
        self.reductions += 1;
        let partials = cpp::Variable::new(
            combiner.clone().member("Value").pointer(),
            format!("{name}Partials"),
        );
        self.epilogue.push(match is_serial {
            true => partials.expr().dereference().assign(cpp::Expr::name(name)),
            false => cpp::Stmt::Expr(
                cpp::Type::support("reduce", [combiner.clone()])
                    .call([cpp::Expr::name(name), partials.expr()]),
            ),
        });
        self.boundary.pass(
            partials,
            launch_loop().template_method("partials", combiner.clone(), [number.clone()]),
        );
        number
    }
}

impl Mapping {
    /// The kernel's statement that runs `body` for each iteration.
    fn for_each(&self, outline: &Outline, body: Vec<cpp::Stmt>) -> cpp::Stmt {
        let parameters =
            ["I", "J", "K"].map(|name| cpp::Variable::new(self.counter.clone(), name)).into();
        let lambda = cpp::Expr::Lambda(Box::new(cpp::Lambda { parameters, result: None, body }));
        let driver = match self.unroll {
            Some(unroll) => {
                let (name, patch) = match outline.reductions {
                    0 => ("for_each_apart", &self.patch[..]),
                    _ if self.patch != ONE_ROW => ("for_each_in_turns", &self.patch[..]),
                    _ => ("for_each", &[][..]),
                };
                let numbers = [&[self.counts.len().min(3) as i64, unroll], patch].concat();
                let numbers = numbers.into_iter().map(cpp::Type::Number);
                cpp::Type::support(name, [self.counter.clone()].into_iter().chain(numbers))
            }
            None => cpp::Type::support("for_each_in_order", [self.counter.clone()]),
        };
        cpp::Stmt::Expr(driver.call([tiles(), lambda]))
    }
}

impl<'a> Writer<'a> {
    /// A name for what an expression gives.
    fn capture_name(&mut self, expr: &Expr) -> String {
        match (&expr.kind, expr.last_symbol()) {
            (ExprKind::Variable(id), _) => self.name(*id),
            (_, Some(last)) => self.unique(&self.program[last].name),
            _ => self.fresh("Host"),
        }
    }

    /// Gives the launcher a scalar of the host, as a variable called `name`.
    fn receive_value(
        &mut self,
        outline: &mut Outline,
        expr: &Expr,
        name: &str,
    ) -> Result<cpp::Variable> {
        if matches!(expr.ty, Type::Class(_)) {
            return Err(self.unsupported_at(expr.range, "a polymorphic value"));
        }
        let variable = cpp::Variable::new(self.element_ty(expr)?, name);
        let address = outline.receive(
            expr,
            Passing::Value,
            variable.ty.clone().constant().pointer(),
            format!("{name}Pointer"),
        );
        outline
            .boundary
            .setup
            .push(cpp::Stmt::Declare(variable.clone().value(cpp::support("value_of", [address]))));
        Ok(variable)
    }

    /// Gives a scalar of the host to the launcher and to the kernel, under one name.
    fn capture_value(
        &mut self,
        outline: &mut Outline,
        expr: &Expr,
        name: &str,
    ) -> Result<cpp::Expr> {
        let variable = self.receive_value(outline, expr, name)?;
        outline.boundary.pass(variable, cpp::Expr::name(name));
        Ok(cpp::Expr::name(name))
    }

    /// Gives a whole array to the launcher and to the kernel, under one name.
    fn capture_array(
        &mut self,
        outline: &mut Outline,
        expr: &Expr,
        is_written: bool,
        is_restricted: bool,
    ) -> Result<Binding> {
        let variable =
            self.program.whole_variable(expr).filter(|it| it.array.form != ArrayForm::AssumedRank);
        let variable = variable.ok_or_else(|| self.unsupported_at(expr.range, "this array"))?;
        let name = self.capture_name(expr);
        let descriptor = outline.receive(
            expr,
            Passing::Array,
            self.descriptor_ty(variable)?,
            format!("{name}Array"),
        );
        let lower = outline
            .boundary
            .receive(cpp::Type::index().constant().pointer(), format!("{name}Lower"));
        let is_restricted = is_restricted && !variable.volatile;
        let array = HostArray {
            name: name.clone(),
            variable,
            descriptor,
            lower,
            is_written,
            is_restricted,
        };
        self.pass_array(&mut outline.boundary, array)?;
        let present = variable
            .optional
            .then(|| super::inquiry::is_set(cpp::Expr::name(format!("{name}Data"))));
        Ok(Binding { present, ..self.view_of_parameters(name, variable)? })
    }

    /// Defines the kernel and its launcher, which launches it once for each of `phases`: a list of
    /// the arguments that come last.
    fn define_outlined(
        &mut self,
        scope: ScopeId,
        outline: Outline,
        mapping: &Mapping,
        mut body: Vec<cpp::Stmt>,
        phases: &[Vec<cpp::Expr>],
    ) -> Launcher {
        let Outline { mut boundary, arguments, reductions, epilogue, finish } = outline;
        if self.file.may_read_mirrors(&self.reach) {
            boundary.refresh_mirrors();
        }
        let stem = self.outlined_name(scope);
        let (kernel, symbol) = (format!("{stem}_Kernel"), format!("warploom_{stem}"));
        body.extend(epilogue);
        boundary
            .parameters
            .insert(0, cpp::Variable::new(cpp::Type::support("Tiling", []), "Tiles"));
        let bounds: &[i64] = match mapping.patch {
            [_, 1] => &[LOOP_THREADS],
            _ => &[LOOP_THREADS, STENCIL_BLOCKS],
        };
        self.define_kernel(&kernel, bounds, boundary.parameters, body);
        let block = if mapping.unroll.is_some() { BLOCK_ON_CPU } else { [1; 3] };
        self.file.launches.push(Launch { kernel: kernel.clone(), block });

        let chevrons =
            cpp::Variable::new(cpp::Type::support("Chevrons", []).constant().reference(), "Launch");
        let count = |d: usize| mapping.counts.get(d).cloned().unwrap_or(cpp::Expr::Int(1));
        let planes = mapping
            .counts
            .iter()
            .skip(2)
            .fold(cpp::Expr::Int(1), |planes, count| planes * count.clone());
        let numbers = [mapping.unroll.unwrap_or(0), mapping.patch[0], mapping.patch[1], reductions];
        let sizes = [count(0), count(1), planes].into_iter().chain(numbers.map(cpp::Expr::Int));
        let runner = cpp::Variable::new(cpp::Type::support("Loop", []), "Loop");
        let mut launcher = boundary.setup;
        launcher
            .push(cpp::Stmt::Declare(runner.arguments([chevrons.expr()].into_iter().chain(sizes))));
        for phase in phases {
            let actuals = [cpp::Expr::name(&kernel)]
                .into_iter()
                .chain(boundary.actuals.iter().chain(phase).cloned());
            launcher.push(cpp::Stmt::Expr(launch_loop().method("run", actuals)));
        }
        launcher.extend(finish);
        boundary.received.insert(0, chevrons);
        self.define_launcher(&format!("{symbol}_"), boundary.received, launcher);
        Launcher { symbol, arguments }
    }

    /// The procedure and the line, which is how a profile shows the kernel.
    fn outlined_name(&mut self, scope: ScopeId) -> String {
        let mut owner = names::path(self.program, self.program[scope].owner).to_ascii_lowercase();
        if owner.len() > LONGEST_STEM {
            let hash = xxh3_64(owner.as_bytes()) as u32;
            owner = format!("{}_{hash:08x}", &owner[..LONGEST_STEM - 9]);
        }
        let line = self.line(self.here).map_or(0, |line| line.number);
        let mut name = format!("{owner}_{line}");
        for again in 2.. {
            if self.file.declared.insert(name.clone()) {
                break;
            }
            name = format!("{owner}_{line}_{again}");
        }
        name
    }
}
