//! A back end in Rust, for dense f32 tensors, on the standard library alone. Write one function
//! for each operator, list them, and call `serve`; or give one of your own to `serve_function`.
//! docs/backends.md walks through it.

#![allow(dead_code)]

#[path = "json.rs"]
mod json;

use json::Json;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

/// Dense tensors of rank 1 or more, of one shape in elementwise operators, with default options.
pub const PLAIN: &str = r#""*": {"strided": false, "broadcasting": false, "numbers": false,
    "other_options": false, "empty": false, "refusals": false, "min_rank": 1}"#;

/// Row-major.
#[derive(Clone)]
pub struct Tensor {
    pub shape: Vec<usize>,
    pub data: Vec<f32>,
}

pub struct Call<'a> {
    /// The tensor arguments, in the operator's order.
    pub inputs: Vec<&'a Tensor>,
    arguments: &'a Json<'a>,
}

impl Call<'_> {
    /// An integer, a flag or a float, or the first in a list of them. None is 0.
    pub fn number(&self, parameter: &str) -> f64 {
        let value = self.arguments.at(parameter);
        let text = value.items.first().unwrap_or(value).text;
        text.parse().unwrap_or(if text == "true" { 1.0 } else { 0.0 })
    }
}

/// The results, or why the kernel does not take these arguments. A panic is a finding.
pub type Kernel = fn(&Call) -> Result<Vec<Tensor>, &'static str>;

fn read_tensor(input: &Json) -> Tensor {
    let number = |item: &Json| item.text.parse::<usize>().expect("a size");
    let sizes = |key| input.at(key).items.iter().map(number).collect::<Vec<_>>();
    let (shape, strides, hex) = (sizes("shape"), sizes("strides"), input.at("data").text);
    let element = |mut flat: usize| {
        let mut place = number(input.at("offset"));
        for (size, stride) in shape.iter().zip(&strides).rev() {
            place += flat % size * stride;
            flat /= size;
        }
        let bits = u32::from_str_radix(&hex[8 * place..8 * place + 8], 16).expect("hexadecimal");
        f32::from_bits(bits.swap_bytes())
    };
    let data = (0..shape.iter().product()).map(element).collect();
    Tensor { shape, data }
}

fn tensor_text(tensor: &Tensor) -> String {
    let digits = |x: &f32| format!("{:08x}", x.to_bits().swap_bytes());
    let hex: String = tensor.data.iter().map(digits).collect();
    format!(r#"{{"dtype": "f32", "shape": {:?}, "data": "{hex}"}}"#, tensor.shape)
}

fn unsupported_text(why: &str) -> String {
    format!(r#""stop": {{"kind": "unsupported", "message": {why:?}}}"#)
}

fn names_in<'a>(argument: &Json<'a>) -> Vec<&'a str> {
    match argument.find("tensor") {
        Some(name) => vec![name.text],
        None => argument.items.iter().flat_map(names_in).collect(),
    }
}

fn run_program(program: &Json, kernels: &HashMap<&str, Kernel>) -> String {
    let inputs = program.at("inputs").items.iter();
    let mut values: HashMap<_, _> = inputs.map(|x| (x.at("name").text, read_tensor(x))).collect();
    let (mut results, mut stop) = (Vec::new(), String::new());
    for step in &program.at("steps").items {
        let arguments = step.at("args");
        let parameters = step.at("positional").items.iter();
        let names = parameters.flat_map(|parameter| names_in(arguments.at(parameter.text)));
        let call = Call { inputs: names.map(|name| &values[name]).collect(), arguments };
        match kernels[step.at("op").text](&call) {
            Ok(tensors) => {
                let texts: Vec<_> = tensors.iter().map(tensor_text).collect();
                results.push(format!("[{}]", texts.join(", ")));
                values.extend(step.at("results").items.iter().map(|name| name.text).zip(tensors));
            }
            Err(why) => {
                stop = format!(", {}", unsupported_text(why));
                break;
            }
        }
    }
    let id = program.at("id").text;
    format!(r#"{{"id": {id}, "results": [{}]{stop}}}"#, results.join(", "))
}

/// Standard output then leads to standard error, so `println!` cannot break the protocol.
fn take_output() -> io::Result<File> {
    extern "C" {
        fn dup2(from: i32, to: i32) -> i32;
    }
    let out = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    // Both descriptors are open, and the standard library keeps no state about them.
    unsafe { dup2(2, 1) };
    Ok(out)
}

/// `restrictions` is the inside of a JSON object, such as `PLAIN`.
pub fn serve(name: &str, operators: &[(&str, Kernel)], restrictions: &str) -> io::Result<()> {
    let mut kernels: HashMap<_, _> = operators.iter().copied().collect();
    kernels.insert("echo", |call| Ok(vec![call.inputs[0].clone()]));
    let mut names: Vec<_> = kernels.keys().collect();
    names.sort();
    let mut out = take_output()?;
    let greeting = format!(
        r#"{{"protocol": 1, "name": {name:?}, "operators": {names:?}, "dtypes": ["f32"],
            "modes": ["value"], "restrictions": {{{restrictions}}}}}"#
    );
    writeln!(out, "{}", greeting.replace('\n', ""))?;
    for line in io::stdin().lines() {
        for program in &Json::parse(&mut line?.as_str()).at("programs").items {
            writeln!(out, "{}", run_program(program, &kernels))?;
        }
    }
    Ok(())
}

/// The inside of the reply to a `call` request, or why there is none.
fn run_call(
    request: &Json,
    forward: Kernel,
    backward: Option<Kernel>,
) -> Result<String, &'static str> {
    if request.find("of").map_or(false, |role| role.text != "function") {
        return Err("it serves no reference");
    }
    let (inputs, mode) = (&request.at("inputs").items, request.at("mode").text);
    let (kernel, cotangents) = match mode {
        "value" => (forward, &[][..]),
        "vjp" => (backward.ok_or("it has no backward pass")?, &request.at("directions").items[..]),
        _ => return Err("it has no forward mode and no second derivatives"),
    };
    let given = inputs.iter().chain(cotangents);
    if given.clone().any(|tensor| tensor.at("dtype").text != "f32") {
        return Err("it takes f32 alone");
    }
    let tensors: Vec<_> = given.map(read_tensor).collect();
    let results = kernel(&Call { inputs: tensors.iter().collect(), arguments: request })?;
    if mode == "value" {
        let texts: Vec<_> = results.iter().map(tensor_text).collect();
        return Ok(format!(r#""outputs": [{}]"#, texts.join(", ")));
    }
    assert!(results.len() == inputs.len(), "the backward pass must give a gradient for each input");
    let gradient = |at: &Json| tensor_text(&results[at.text.parse::<usize>().expect("a position")]);
    let texts: Vec<_> = request.at("wrt").items.iter().map(gradient).collect();
    Ok(format!(r#""derivatives": [{}]"#, texts.join(", ")))
}

/// Serves one function. `backward` gets the inputs and then a cotangent for each output, and gives
/// a gradient for each input.
pub fn serve_function(name: &str, forward: Kernel, backward: Option<Kernel>) -> io::Result<()> {
    let mut out = take_output()?;
    writeln!(out, r#"{{"protocol": 1, "name": {name:?}, "inputs": []}}"#)?;
    for line in io::stdin().lines() {
        let reply = run_call(&Json::parse(&mut line?.as_str()), forward, backward);
        writeln!(out, "{{{}}}", reply.unwrap_or_else(unsupported_text))?;
    }
    Ok(())
}
