//! A few lines cannot ask for unbounded time or memory.

use crate::check;

fn in_kernel(declarations: &str, statement: &str) -> String {
    format!(
        "module m\n{declarations}\ncontains\n\
         attributes(global) subroutine k(x, n)\n{statement}\nend subroutine\nend module"
    )
}

#[test]
fn huge_constants_are_refused() {
    for declaration in [
        "integer, parameter :: t(*) = [(i, i = 1, 2000000000)]",
        "character(4000000), parameter :: long(4000000) = 'x'; integer, parameter :: t(*) = len_trim(long)",
        "real, parameter :: b(1000, 1000) = 1, t(*) = [matmul(b, b)]",
    ] {
        check(&in_kernel(declaration, "x = t(n) !~ cannot work out the value of `t`"));
    }
    check(&in_kernel("real, device :: t(1000000000) = 1 !~ more than 4194304 elements", ""));
    check(&in_kernel("real, device :: t(2000000000, 2000000000) !~ more than 1 TiB", ""));
    assert!(check(&in_kernel("real, device :: t(1000000000) = 0", "x = t(n)")).is_some());
}

#[test]
fn doubling_definitions_are_refused() {
    let lines = |first: &str, next: fn(usize) -> String, limit: usize| {
        let mark = |n| if n == limit { " !~ expands to more than 100000" } else { "" };
        (1..=limit).fold(first.to_owned(), |text, n| text + "\n" + &next(n).replace('@', mark(n)))
    };
    let types = |n| format!("type t{n}@\ntype(t{}) :: a, b\nend type", n - 1);
    check(&in_kernel(&lines("type t0\nreal :: a = 1\nend type", types, 16), ""));
    let functions = |n| format!("f{n}(y) = f{0}(y) + f{0}(y)@", n - 1);
    check(&in_kernel("", &lines("f0(y) = y + y", functions, 15)));
}
