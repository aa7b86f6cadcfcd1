from dubsar.core.cache import Cache, cache_key


def test_results_are_kept_by_key(tmp_path, monkeypatch):
    monkeypatch.setenv("DUBSAR_CACHE", str(tmp_path))
    Cache.named("a").put(cache_key("x", 1), b"kept")
    assert Cache(tmp_path / "a").get(cache_key("x", 1)) == b"kept"
    assert Cache.named("a").get(cache_key("x", 2)) is None


def test_a_cache_that_cannot_be_written_only_warns(tmp_path, caplog):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file")
    cache.put("key", b"lost")
    assert cache.get("key") is None
    assert "will not be reused" in caplog.text
