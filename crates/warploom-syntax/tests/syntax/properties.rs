//! What holds of every input, tried on mutations of the fixtures.
//!
//! The runs are seeded. For a long one, set `PROPTEST_CASES` and `PROPTEST_RNG_SEED`.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use warploom_diagnostics::SourceMap;
use warploom_syntax::ast::*;
use warploom_syntax::limits::with_large_stack;
use warploom_syntax::visit::{Visitor, walk_expr, walk_stmt};
use warploom_syntax::{Parse, preprocess};

use crate::{check, fixtures, options};

/// Asserts that ranges nest and lead back to the sources, and that identifiers are distinct.
pub fn assert_well_formed(parse: &Parse, sources: &SourceMap) {
    let SourceFile { cooked, units, expr_count, .. } = &parse.file;
    for statement in &cooked.statements {
        assert!(!cooked.slice(statement.range).contains('\n'));
        assert!(!sources.text(cooked.span(statement.range)).is_empty());
    }
    let mut checker =
        Checker { cooked, expr_count: *expr_count, seen: HashSet::new(), parent: None };
    with_large_stack(|| units.iter().for_each(|unit| checker.unit(unit)));
}

struct Checker<'a> {
    cooked: &'a Cooked,
    expr_count: u32,
    seen: HashSet<ExprId>,
    parent: Option<Range>,
}

impl<'ast> Visitor<'ast> for Checker<'_> {
    fn stmt(&mut self, stmt: &'ast Stmt) {
        let whole = self.cooked.statement(stmt.site.id).range;
        assert!(whole.contains(stmt.site.range) || matches!(stmt.kind, StmtKind::KernelLoop(_)));
        assert!(stmt.site.id <= stmt.end().id);
        walk_stmt(self, stmt);
    }

    fn expr(&mut self, expr: &'ast Expr) {
        assert!(expr.id.0 < self.expr_count && self.seen.insert(expr.id));
        assert!(self.cooked.text.get(expr.range.start as usize..expr.range.end as usize).is_some());
        assert!(self.parent.is_none_or(|parent| parent.contains(expr.range)));
        let outer = self.parent.replace(expr.range);
        walk_expr(self, expr);
        self.parent = outer;
    }
}

static FILES: LazyLock<Vec<(String, Vec<u8>)>> =
    LazyLock::new(|| [fixtures("ok"), fixtures("err")].concat());

const FRAGMENTS: &[&str] = &[
    "(",
    ")",
    "[",
    "]",
    "(/",
    "/)",
    "'",
    "\"",
    "&",
    "&\n",
    "\n",
    "\n     &",
    "\t",
    ";",
    "!",
    "::",
    ":",
    ",",
    "=",
    "=>",
    "%",
    ".",
    "*",
    "_",
    "3h",
    "9h",
    "<<<",
    ">>>",
    "/*",
    "*/",
    "##",
    "#",
    "\\\n",
    "é",
    "\r",
    "\n#if 1\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#define a(b) ",
    "\n#define i ",
    "\n# 7 \"x\"\n",
    "\n!$cuf ",
    "\n!$omp ",
    "\nc$omp",
    "\n!@cuf ",
    "\n!$ ",
    "\nend\n",
    "\ncontains\n",
    "\n10 ",
    "function ",
    "do ",
];

#[derive(Clone, Debug)]
enum Mutation {
    Insert(&'static str),
    Byte(u8),
    Delete(usize),
    /// Copies this many bytes from a place in some fixture.
    Graft(Index, Index, usize),
    Truncate,
}

fn mutation() -> impl Strategy<Value = Mutation> {
    prop_oneof![
        8 => prop::sample::select(FRAGMENTS).prop_map(Mutation::Insert),
        3 => (1..=u8::MAX).prop_map(Mutation::Byte),
        5 => (1..12_usize).prop_map(Mutation::Delete),
        4 => (any::<Index>(), any::<Index>(), 1..80_usize).prop_map(|(file, at, length)| Mutation::Graft(file, at, length)),
        1 => Just(Mutation::Truncate),
    ]
}

fn mutate(text: &mut Vec<u8>, at: usize, mutation: &Mutation) {
    let (deleted, inserted) = match mutation {
        Mutation::Insert(fragment) => (0, fragment.as_bytes()),
        Mutation::Byte(byte) => (1, std::slice::from_ref(byte)),
        Mutation::Delete(count) => (*count, &[][..]),
        Mutation::Truncate => (text.len(), &[][..]),
        Mutation::Graft(file, from, length) => {
            let source = &file.get(&FILES).1;
            let rest = &source[from.index(source.len())..];
            (0, &rest[..rest.len().min(*length)])
        }
    };
    text.splice(at..text.len().min(at + deleted), inserted.iter().copied());
}

fn config() -> ProptestConfig {
    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    let rng_seed =
        if config.rng_seed == RngSeed::Random { RngSeed::Fixed(2018) } else { config.rng_seed };
    ProptestConfig { rng_seed, ..config }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damaged_files_give_a_tree_and_messages(
        file in any::<Index>(),
        mutations in prop::collection::vec((any::<Index>(), mutation()), 1..12),
    ) {
        let (name, mut text) = file.get(&FILES).clone();
        for (at, mutation) in &mutations {
            let at = at.index(text.len() + 1);
            mutate(&mut text, at, mutation);
        }
        let checked = check(&name, &text);
        let mut sources = SourceMap::new();
        let id = sources.add(&name, text).unwrap();
        let preprocessed = preprocess(id, &options(Path::new(&name)), &mut sources);
        prop_assert!(preprocessed.diagnostics.len() <= checked.parse.diagnostics.len());
    }

    #[test]
    fn a_statement_may_be_continued_anywhere(file in any::<Index>(), breaks in prop::collection::vec(any::<Index>(), 1..30)) {
        let valid: Vec<_> = FILES.iter().take(fixtures("ok").len()).collect();
        let (name, text) = *file.get(&valid);
        let cooked = check(name, text).parse.file.cooked.text;
        let mut broken = cooked.clone();
        let mut breaks: Vec<_> = breaks.iter().map(|at| cooked.floor_char_boundary(at.index(cooked.len()))).collect();
        breaks.sort_unstable();
        breaks.dedup();
        for &at in breaks.iter().rev() {
            let line = &cooked[cooked[..at].rfind('\n').map_or(0, |end| end + 1)..];
            if !line.starts_with('!') && !line.starts_with(&cooked[at..]) {
                broken.insert_str(at, "&\n  ! a comment's place\n\n   &");
            }
        }
        let again = check("a.cuf", broken);
        prop_assert_eq!(again.messages, "");
        prop_assert_eq!(again.parse.file.cooked.text, cooked);
    }
}
