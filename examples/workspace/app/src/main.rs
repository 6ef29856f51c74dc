//! A program with no build script, and no word of mlfind.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = std::env::args_os()
        .nth(1)
        .ok_or("give it the path of the wheel's datasets/mul_1.onnx")?;
    let input = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    println!(
        "the model turns {input:?} into {:?}",
        inference::run(model.as_ref(), input)?
    );
    Ok(())
}
