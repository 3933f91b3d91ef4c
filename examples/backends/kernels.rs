//! Three kernels in Rust. With BUG=1, relu uses `f32::max`, which turns NaN into 0.

#[path = "../../starters/rust/assay.rs"]
mod assay;

use assay::{Call, Tensor};

type Results = Result<Vec<Tensor>, &'static str>;

fn map(x: &Tensor, f: impl Fn(usize, f32) -> f32) -> Results {
    let data = x.data.iter().enumerate().map(|(i, &value)| f(i, value)).collect();
    Ok(vec![Tensor { shape: x.shape.clone(), data }])
}

fn relu(call: &Call) -> Results {
    let has_bug = std::env::var_os("BUG").is_some(); // The marked bug.
    map(call.inputs[0], |_, x| if x.is_nan() && !has_bug { x } else { x.max(0.0) })
}

fn sub(call: &Call) -> Results {
    map(call.inputs[0], |i, x| x - call.inputs[1].data[i])
}

fn sqrt(call: &Call) -> Results {
    map(call.inputs[0], |_, x| x.sqrt())
}

fn main() -> std::io::Result<()> {
    assay::serve("kernels in Rust", &[("relu", relu), ("sub", sub), ("sqrt", sqrt)], assay::PLAIN)
}
