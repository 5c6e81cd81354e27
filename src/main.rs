fn main() -> std::process::ExitCode {
    plimsoll::run()
}
