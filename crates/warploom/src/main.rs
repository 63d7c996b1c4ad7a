//! The `warploom` command.

/// The Fortran front end spends two fifths of its time in the C library's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    warploom::main()
}
