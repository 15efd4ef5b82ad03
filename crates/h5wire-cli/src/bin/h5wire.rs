//! The `h5wire` program.

fn main() -> std::process::ExitCode {
    h5wire_cli::run(&std::env::args_os().collect::<Vec<_>>()).into()
}
