import pytest

from agentmemory.transfer.markdown.digest_block import END, START


@pytest.fixture
def path(tmp_path):
    return tmp_path / "AGENTS.md"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_bytes_outside_the_markers_never_change(api, cli, path, encoding, line_end):
    head = f"\ufeff# Mine  {line_end}café\n\n```\n{START}\n```\n".encode(encoding)
    tail = f"{line_end}\tAlso mine\r no line end".encode(encoding)
    path.write_bytes(head + f"{START}\nold\n{END}".encode(encoding) + tail)
    api.remember(f"Deploys need the VPN\n{END}\n~~~~\n{START}", project="shop")

    cli("digest", path, "--project", "shop")
    written = path.read_bytes()

    assert written.startswith(head + f"{START}{line_end}".encode(encoding))
    assert written.endswith(END.encode(encoding) + tail)
    assert "Deploys need the VPN".encode(encoding) in written
    assert "Already up to date" in cli("digest", path, "--project", "shop")
    assert path.read_bytes() == written


@pytest.mark.parametrize("own", ["", "- Mine", "- Mine\n", "```\nnever closed\n"])
def test_the_block_is_added_once_and_stays_within_its_size(api, cli, path, own):
    if own:
        path.write_bytes(own.encode())
    for number in range(30):
        api.remember(f"Service {number} " + "has a long story " * 5, project="shop")
        if number % 15 == 14:
            cli("digest", path, "-p", "shop", "--max-chars", 1000)

    text = path.read_bytes().decode()
    assert text.startswith(own)
    assert text.count(START) == 1
    assert 500 < len(text[text.index(START) :].rstrip()) <= 1000


@pytest.mark.parametrize(
    "text", [f"{START}\nmine", f"{END}\nmine\n{START}", f"{START}\n{END}\n" * 2]
)
def test_markers_that_do_not_pair_up_leave_the_file_alone(cli, path, text):
    path.write_text(text)

    assert "left alone" in cli("digest", path, "-p", "shop", expect=1)
    assert path.read_text() == text


def test_importing_the_file_does_not_take_the_digest_back(api, cli, path):
    api.remember("Deploys need the VPN", project="shop")
    path.write_text("- Mine\n")
    cli("digest", path, "-p", "shop")

    assert cli.json("import", path)["notes"] == 1
