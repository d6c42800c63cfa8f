"""Small task folders, written line by line."""


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def task_folder(folder, source, reference, **by_kind):
    """`systems`, `ratings` and `confidences` each map a system's name to its lines."""
    write_lines(folder / "source.txt", source)
    write_lines(folder / "reference.txt", reference)
    for kind, files in by_kind.items():
        for name, lines in files.items():
            write_lines(folder / kind / f"{name}.txt", lines)
    return folder
