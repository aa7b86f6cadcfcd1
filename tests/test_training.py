import pytest

torch = pytest.importorskip("torch", reason="needs the neural extra")


class Line(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.zeros(1))

    def forward(self, x):
        return ((self.slope - 3) * x).square().mean()


def test_an_interrupted_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    from dubsar.training import loop

    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", -1)

    def run(checkpoint, stop_at=None):
        def batches(steps):
            for step in steps:
                if step == stop_at:
                    raise KeyboardInterrupt
                yield (torch.tensor([1.0 + step % 3]),)

        line = Line()
        return loop.train(line, [torch.optim.Adam(line.parameters(), 0.1)], batches, 20, checkpoint)

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "state.safetensors", stop_at=7)
    assert run(tmp_path / "state.safetensors")["loss"] == pytest.approx(run(None)["loss"])


def test_a_diverging_loss_keeps_the_last_good_checkpoint(tmp_path, monkeypatch):
    from dubsar import InputError
    from dubsar.training import loop

    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", -1)

    def run(steps, poisoned):
        def batches(steps):
            return ((torch.tensor([torch.nan if step == poisoned else 1.0]),) for step in steps)

        line = Line()
        adam = torch.optim.Adam(line.parameters(), 0.1)
        return loop.train(line, [adam], batches, steps, tmp_path / "state.safetensors")["loss"]

    with pytest.raises(InputError, match=r"diverged at step 6.*state\.safetensors"):
        run(20, poisoned=5)
    losses = run(6, poisoned=0)  # which it is past
    assert len(losses) == 6 and losses[-1] < losses[0]
    run(2, poisoned=None)  # a shorter training leaves the longer one alone
    assert run(6, poisoned=3) == pytest.approx(losses)
