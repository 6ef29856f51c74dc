//! Versions, bounds and requirements. These need no feature.

#[path = "suite/support/random.rs"]
mod random;

use std::collections::HashSet;

use mlfind::{ErrorKind, Requirement, Version, VersionReq};
use random::Random;

#[track_caller]
fn version(text: &str) -> Version {
    text.parse().unwrap()
}

#[track_caller]
fn requirement(text: &str) -> Requirement {
    text.parse().unwrap()
}

#[track_caller]
fn refused(text: &str, words: &[&str]) {
    let error = text.parse::<Requirement>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    for word in words {
        assert!(error.to_string().contains(word), "no `{word}` in: {error}");
    }
}

#[test]
fn order_and_bounds_are_those_of_pip() {
    let mut lines = include_str!("data/packaging_answers.txt").lines().skip(1);
    let groups: Vec<Vec<Version>> = lines
        .next()
        .unwrap()
        .split(' ')
        .map(|equal| equal.split('=').map(version).collect())
        .collect();
    for (index, group) in groups.iter().enumerate() {
        assert_eq!(
            group.iter().collect::<HashSet<_>>().len(),
            1,
            "{group:?} should be equal"
        );
        assert!(
            groups[..index].iter().all(|lower| lower[0] < group[0]),
            "{group:?} is out of order"
        );
    }
    let (versions, mut wrong, mut rows) = (groups.concat(), Vec::new(), 0);
    for (text, answers) in lines.map(|line| line.split_once('\t').unwrap()) {
        rows += 1;
        let Ok(bounds) = text.parse::<VersionReq>() else {
            assert_eq!(answers, "invalid", "{text}");
            continue;
        };
        assert_eq!(answers.len(), versions.len(), "{text} should be invalid");
        let differs =
            |(version, answer): &(&Version, char)| bounds.matches(version) != (*answer == '1');
        wrong.extend(
            versions
                .iter()
                .zip(answers.chars())
                .filter(differs)
                .map(|(v, a)| format!("{v} {text}: {a}")),
        );
    }
    assert!(rows > 400);
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn cargos_operators_mean_what_they_do_to_cargo() {
    for (bound, inside, outside) in [
        ("^1.17", ["1.17", "1.99.1"], ["1.16.9", "2.0"]),
        ("^0.2.3", ["0.2.3", "0.2.9"], ["0.2.2", "0.3"]),
        ("~1.17.2", ["1.17.2", "1.17.9"], ["1.17.1", "1.18"]),
        ("~12", ["12.0", "12.10"], ["11.8", "13"]),
        ("=1.23", ["1.23.0", "1.23.2"], ["1.22.9", "1.24"]),
    ] {
        let bounds: VersionReq = bound.parse().unwrap();
        assert_eq!(
            inside.map(|text| bounds.matches(&version(text))),
            [true; 2],
            "{bound}"
        );
        assert_eq!(
            outside.map(|text| bounds.matches(&version(text))),
            [false; 2],
            "{bound}"
        );
    }
}

#[test]
fn spelling_is_free() {
    let clean = requirement("armnn[tflite-parser,onnx-parser?]>=22,<40");
    for typed in [
        " ArmNN [ TFLite_Parser , ONNX-parser ? ] >= 22 , < 40 ",
        "armnn[tflite_parser,onnx_parser?,](>=22,<40)\r\n",
    ] {
        assert_eq!(requirement(typed).to_string(), clean.to_string());
    }
}

#[test]
fn a_mistake_is_named_with_what_would_be_right() {
    refused(
        "onnxrutime",
        &["onnxrutime", "armnn, onnxruntime, cuda, cudnn, tensorrt"],
    );
    refused("cuda[cublass]", &["cublass", "cublas, cublaslt"]);
    refused("cuda 12.4", &["==12.4", "^12.4"]);
    refused("cuda>=", &["version"]);
    refused("cuda[driver", &["`]`"]);
    refused("cuda; python_version == '3'", &["target_os"]);
    refused("cuda\ncargo:rustc-cfg=x", &["\\n"]);
    refused(&format!("cuda{}", ">=1,".repeat(1000)), &["limit"]);
    refused(&format!("cuda; {}", "(".repeat(100)), &["32 deep"]);
}

#[test]
fn arm_nn_takes_releases_and_abi_numbers() {
    for (text, header, meets) in [
        ("armnn>=20.08", "22.0.0", true),
        ("armnn==20.08", "22.0.0", true),
        ("armnn>=20.11", "22.0.0", false),
        ("armnn==24.11", "34.0.0", true),
        ("armnn==24.02", "24.0.0", false),
        ("armnn==24.0", "24.0.0", true),
        ("armnn<21.02", "23.0.0", true),
        ("armnn>=24.11", "99.0.0", true),
    ] {
        assert_eq!(
            requirement(text).matches(&version(header)),
            meets,
            "{text} against {header}"
        );
    }
}

#[test]
fn merging_keeps_everything_or_quotes_both() {
    let both = requirement("cuda[cublas?,cufft?]>=12")
        .merge(&requirement("cuda[cublas]<13"))
        .unwrap();
    assert_eq!(both.to_string(), "cuda[cublas,cufft?]>=12,<13");
    let error = requirement("cuda>=13")
        .merge(&requirement("cuda~=12.4"))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Incompatible);
    assert_eq!(
        format!("{error:?}"),
        "no version meets both `cuda>=13` and `cuda~=12.4`"
    );
}

fn any_version(random: &mut Random) -> String {
    let release = random.pick(&["0", "1", "2", "1!1"]).to_owned()
        + &random.soup(&[".0", ".1", ".2", ".10"], 2);
    release + random.pick(&["", "", "", "rc1", "a0", ".post1", ".dev2", "+cu12"])
}

#[test]
fn an_intersection_allows_exactly_what_both_do() {
    let mut random = Random(1);
    let versions: Vec<Version> = (0..150)
        .map(|_| version(&any_version(&mut random)))
        .collect();
    let mut any_bounds = || loop {
        let operator = random.pick(&["==", "!=", "<", "<=", ">", ">=", "~=", "^", "~", "="]);
        if let Ok(bounds) = format!(
            "{operator}{}{}",
            any_version(&mut random),
            random.pick(&["", "", ".*"])
        )
        .parse()
        {
            return bounds;
        }
    };
    for _ in 0..1500 {
        let (a, b): (VersionReq, VersionReq) = (any_bounds(), any_bounds());
        let both = a.intersect(&b);
        for version in &versions {
            let meets = both.as_ref().is_ok_and(|both| both.matches(version));
            assert_eq!(
                meets,
                a.matches(version) && b.matches(version),
                "{version} against {a} and {b}"
            );
        }
    }
}

#[test]
fn any_text_is_refused_on_one_line_or_survives_printing() {
    let pieces = [
        "[",
        "]",
        "headers",
        "?",
        ",",
        ">=",
        "==",
        "===",
        "~=",
        "^",
        "<",
        "1",
        "20.08",
        ".",
        "*",
        "rc",
        "+",
        "!",
        ";",
        " ",
        "target_os",
        "'linux'",
        "\"",
        " and ",
        " or ",
        "(",
        ")",
        "é",
        "\n",
        "\0",
        "99999999999999999999",
    ];
    let (mut random, mut accepted) = (Random(2), 0);
    for _ in 0..30_000 {
        let text = random
            .pick(&["cuda", "armnn", "cuda>=1", "cuda;target_os=="])
            .to_owned()
            + &random.soup(&pieces, 5);
        match text.parse::<Requirement>() {
            Ok(parsed) => {
                accepted += 1;
                assert_eq!(requirement(&parsed.to_string()), parsed, "{text:?}");
                assert!(!parsed.to_string().contains(char::is_control), "{text:?}");
            }
            Err(error) => assert!(!error.to_string().contains(char::is_control), "{text:?}"),
        }
    }
    assert!(accepted > 1000);
}
