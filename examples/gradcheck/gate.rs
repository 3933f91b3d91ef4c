//! x·tanh(w) and its gradients. With BUG=1, that of w lacks a square.
//!
//!   assay gradcheck --backend exec:build/bin/gate --input 'x=f32[5]' --input 'w=f32[5]'

#[path = "../../starters/rust/assay.rs"]
mod assay;

use assay::{Call, Tensor};

type Results = Result<Vec<Tensor>, &'static str>;

fn like(x: &Tensor, element: impl Fn(usize) -> f32) -> Tensor {
    Tensor { shape: x.shape.clone(), data: (0..x.data.len()).map(element).collect() }
}

fn forward(call: &Call) -> Results {
    match call.inputs[..] {
        [x, w] if x.shape == w.shape => Ok(vec![like(x, |i| x.data[i] * w.data[i].tanh())]),
        _ => Err("it takes two tensors of one shape"),
    }
}

fn backward(call: &Call) -> Results {
    let power = if std::env::var_os("BUG").is_some() { 1 } else { 2 }; // The marked bug.
    match call.inputs[..] {
        [x, w, g] if x.shape == w.shape => Ok(vec![
            like(x, |i| g.data[i] * w.data[i].tanh()),
            like(w, |i| g.data[i] * x.data[i] / w.data[i].cosh().powi(power)),
        ]),
        _ => Err("it takes two tensors of one shape"),
    }
}

fn main() -> std::io::Result<()> {
    assay::serve_function("gate", forward, Some(backward))
}
