//! Files that an earlier release wrote keep their meaning. Each sample has every field and variant.
//!
//! If a test here fails, a stored type has changed: give its format a new version, keep reading the
//! old one, and add a sample beside the old one.

use warploom_abi::cpu::check::{Checks, Line, Site};
use warploom_abi::cpu::{self, EntryKind};
use warploom_abi::image::{self, *};
use warploom_abi::opencl::{self, Data, OpenClCode, SpirV, Warps};
use warploom_abi::signature::{self, DataType, Language, Passing, Signature};
use warploom_abi::unit::*;

const ID: UnitId = UnitId(0x0123_4567_89ab_cdef);

fn unit() -> Unit<'static> {
    let data = [
        DataType::Integer { bytes: 2 },
        DataType::Logical { bytes: 1 },
        DataType::Real { bytes: 8 },
        DataType::Complex { bytes: 16 },
        DataType::Pointer,
        DataType::Record { bytes: Some(300) },
        DataType::Any,
    ];
    let ways = [Passing::Value, Passing::Address, Passing::Descriptor { rank: 3 }];
    let parameter = |(data, passing)| signature::Parameter { name: "x".into(), data, passing };
    let signature = Signature {
        symbol: "blas_scal_".into(),
        name: "scal".into(),
        module: Some("blas".into()),
        language: Language::Cpp,
        is_kernel: true,
        is_definition: false,
        file: "blas.h".into(),
        line: 200,
        parameters: data.into_iter().zip(ways.into_iter().cycle()).map(parameter).collect(),
        result: Some(DataType::Real { bytes: 4 }),
    };
    let options = DeviceOptions {
        devices: vec![DeviceKind::Cpu, DeviceKind::Nvidia, DeviceKind::OpenCl],
        architectures: vec![75, 120],
        processors: vec!["x86-64-v3".into()],
        disabled: vec![
            Transformation::Simd,
            Transformation::Widening,
            Transformation::LoadBatching,
        ],
        unoptimized: true,
        debug: false,
        check: true,
        flush_subnormals: false,
        fast_math: true,
        max_registers: Some(64),
    };
    Unit {
        id: ID,
        source: "main.cuf",
        language: Language::Fortran,
        options,
        has_entry_points: true,
        defines: vec!["own"],
        needs: vec!["other"],
        signatures: vec![signature],
        launches: vec![Launch { kernel: "blas_scal_".into(), block: [256, 2, 1] }],
        bitcode: b"bitcode",
    }
}

fn image() -> Image<'static> {
    let name = Name {
        registered: "registered".into(),
        private_to: Some(ID),
        symbol: "symbol".into(),
        display: "display".into(),
    };
    let parameters = vec![image::Parameter { offset: 8, size: 4 }];
    let kernel = Kernel {
        name: name.clone(),
        fortran: true,
        parameters: parameters.clone(),
        max_threads: Some(512),
    };
    let spaces = [Space::Global, Space::Constant, Space::Managed { pointer_symbol: "p".into() }];
    let on_cpu = |scalar| cpu::Program {
        scalar,
        simd: true,
        static_shared_bytes: 1,
        scratch_per_block: 2,
        scratch_per_thread: 3,
        local_bytes: 4,
    };
    let site = Site {
        line: Some(0),
        column: 5,
        variable: "a".into(),
        element_bytes: 8,
        shared: Some([16, 32]),
    };
    let metadata = cpu::Metadata {
        level: "x86-64-v3".into(),
        features: vec!["avx2".into()],
        programs: [EntryKind::Blocks, EntryKind::Thread]
            .repeat(2)
            .into_iter()
            .map(on_cpu)
            .collect(),
        checks: Some(Checks {
            sites: vec![site],
            lines: vec![Line { file: "main.cuf".into(), number: 9, text: "a(i) = 0".into() }],
            written_arguments: vec![Some(vec![8]), None, None, None],
        }),
    };
    let on_opencl = |warps| opencl::Program {
        module: 0,
        fields: parameters.clone(),
        static_shared_bytes: 6,
        local_bytes: 7,
        warps,
        has_barrier_in_loop: true,
        flattened: false,
    };
    let programs = [Warps::Unused, Warps::Converged, Warps::Diverged].map(on_opencl).map(Ok);
    Image {
        units: vec![ID],
        checked: true,
        kernels: vec![kernel; 4],
        variables: spaces.map(|space| Variable { name: name.clone(), size: 12, space }).into(),
        cpu: vec![CpuCode { metadata, library: b"library" }],
        nvidia: Some(NvidiaCode {
            cubins: vec![Cubin { architecture: 90, elf: b"cubin" }],
            ptx: "ptx",
            ptx_architecture: 75,
            widened: vec![Widened { kernel: 1, symbol: "wide".into(), factor: 4 }],
        }),
        opencl: Some(OpenClCode {
            modules: vec![SpirV(b"spir-v")],
            kernels: programs.into_iter().chain([Err("why not".into())]).collect(),
            data: Data {
                size: 64,
                contents: vec![(3, vec![1, 2])],
                relocations: vec![16],
                symbols: vec![("symbol".into(), 32, 12)],
            },
        }),
    }
}

#[test]
fn a_stored_unit_opens() {
    let stored = include_bytes!("../../../tests/stored/unit-1.wlun");
    assert_eq!(Unit::decode_all(stored), Ok(vec![unit()]));
}

#[test]
fn a_stored_image_opens() {
    let stored = Image::decode(include_bytes!("../../../tests/stored/image-1.fatbin"));
    assert_eq!(format!("{:#?}", stored.unwrap()), format!("{:#?}", image()));
}

#[test]
fn a_stored_reference_opens() {
    let stored = include_bytes!("../../../tests/stored/reference-1.wlur");
    assert_eq!(UnitId::from_reference(stored), Some(ID));
}

#[test]
fn an_image_that_contradicts_itself_is_refused() {
    let changes: [fn(&mut Image<'_>); 6] = [
        |image| image.cpu[0].metadata.programs.clear(),
        |image| image.kernels[0].parameters[0].offset = u32::MAX,
        |image| image.nvidia.as_mut().unwrap().widened[0].factor = 0,
        |image| image.nvidia.as_mut().unwrap().widened[0].kernel = 4,
        |image| image.opencl.as_mut().unwrap().modules.clear(),
        |image| image.opencl.as_mut().unwrap().data.relocations[0] = 60,
    ];
    for change in changes {
        let mut image = image();
        change(&mut image);
        assert!(Image::decode(&image.encode()).is_err());
    }
}
