"""The files of a pretrained model, in a folder or on the Hugging Face hub, and what to say when they cannot be had."""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from vocalsift.base.errors import Refusal
from vocalsift.features.encoder import safetensors_file

DIGEST_PREFIX = "sha256:"
# The files of a folder that can change an embedding: its settings and its weights.
MODEL_SUFFIXES = (".json", ".safetensors", ".bin")
# The hub is busy or briefly out of order, so its library waits and asks again.
TEMPORARY_STATUSES = (408, 429, 500, 502, 503, 504)
PARTIAL_CONTENT = 206


@dataclass(frozen=True)
class Repository:
    model: str  # a folder, or a name on the hub
    revision: str | None

    @cached_property
    def folder(self) -> Path | None:
        path = Path(self.model).expanduser()
        return path.resolve() if path.is_dir() else None

    def exact_revision(self) -> str:
        """Return the hub commit that the revision stands for, or a digest of the files if the model is a folder."""
        config = self.file("config.json")
        if self.folder is None:
            return config.parent.name  # the cache has one folder for each commit
        digest = _folder_digest(self.folder)
        if self.revision and self.revision.startswith(DIGEST_PREFIX) and self.revision != digest:
            raise Refusal(
                f"The files of the encoder in {self.model} are no longer those of revision {self.revision}. "
                "Restore them, or train again with the new ones."
            )
        return digest

    @cached_property
    def parts_folder(self) -> Path:
        """Where parts of a hub model's files are kept. They are copied and deleted with the model's cache folder."""
        snapshot = self.file("config.json").parent
        return snapshot.parents[1] / "parts" / snapshot.name

    def at_hand(self, name: str) -> Path | None:
        """Return the file, if the model's folder has it or the hub's cache holds the whole of it."""
        if self.folder:
            return self.folder / name if (self.folder / name).is_file() else None
        cached = self._cached(name)
        return cached if cached and is_whole(cached) else None

    def has(self, name: str) -> bool:
        with suppress(FileNotFoundError):
            return bool(self.at_hand(name) or (not self.folder and self._probe(name)))
        return False

    def file(self, name: str) -> Path:
        """Return one file, downloaded if need be. Raise FileNotFoundError if the model has none of that name.

        A branch is looked up on the hub, and in the cache when the hub is out of reach.
        """
        at_hand = self.at_hand(name)
        if self.folder:
            if at_hand is None:
                raise FileNotFoundError(f"it has no {name}")
            return at_hand
        if at_hand:
            with suppress(Refusal):
                return self._download(name)
            return at_hand
        self._probe(name)
        if not name.endswith(".json"):
            print(f"Downloading {name} of {self.model}, only this once.", file=sys.stderr)
        is_damaged = self._cached(name) is not None
        with suppress(Refusal):
            return self._download(name, is_damaged)
        self._probe(name)  # which waits for a hub that is out of order, as the library's own download does not
        return self._download(name, is_damaged)

    def _download(self, name: str, afresh: bool = False) -> Path:
        from huggingface_hub import hf_hub_download

        with self.downloading(name):
            return Path(hf_hub_download(self.model, name, revision=self.revision, force_download=afresh))

    def serves_ranges(self, name: str) -> bool:
        """The hub does, but a mirror or a proxy may answer every request with the whole file."""
        return self._probe(name) == PARTIAL_CONTENT

    def read_range(self, name: str, start: int, stop: int) -> bytes:
        from huggingface_hub.utils import hf_raise_for_status, http_backoff

        with self.downloading(name):
            response = http_backoff(**self._request(name, start, stop))
            hf_raise_for_status(response)
            if len(response.content) != stop - start:
                raise OSError(f"the server sent {len(response.content)} bytes in place of {stop - start}")
            return response.content

    def _probe(self, name: str) -> int:
        """Return the status of a request for one byte. Without a network this fails at once, and does not try again."""
        from huggingface_hub.utils import hf_raise_for_status, http_stream_backoff

        with (
            self.downloading(name),
            http_stream_backoff(**self._request(name, 0, 1), retry_on_exceptions=()) as response,
        ):
            hf_raise_for_status(response)
            return response.status_code

    def _request(self, name: str, start: int, stop: int) -> dict[str, Any]:
        from huggingface_hub import constants, hf_hub_url
        from huggingface_hub.utils import build_hf_headers

        return {
            "method": "GET",
            "url": hf_hub_url(self.model, name, revision=self.revision),
            "headers": build_hf_headers() | {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"},
            "timeout": constants.HF_HUB_DOWNLOAD_TIMEOUT,
            "retry_on_status_codes": TEMPORARY_STATUSES,
        }

    def _cached(self, name: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(self.model, name, revision=self.revision)
        return Path(cached) if isinstance(cached, str) else None

    @contextmanager
    def downloading(self, name: str) -> Iterator[None]:
        """Turn a failure to fetch or to keep the file `name` into an error that says what to do."""
        from huggingface_hub import errors

        try:
            yield
        except errors.RemoteEntryNotFoundError as error:
            raise FileNotFoundError(f"it has no {name}") from error
        except errors.GatedRepoError:
            raise Refusal(
                f"The encoder {self.model} is gated. Accept its terms on its page of the Hugging Face hub, and then "
                "log in with `hf auth login` or set HF_TOKEN."
            ) from None
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
            raise ValueError(
                "there is no such folder, and the hub has no such model or revision (if private, run `hf auth login`)"
            ) from error
        except Exception as error:  # what a proxy or a broken connection raises depends on the hub's HTTP library
            raise Refusal(
                f"The encoder {self.model} is not on this machine, and could not be downloaded ({first_line(error)}). "
                "Run the command again to resume. For a machine without a network, run it once on another with "
                "HF_HUB_CACHE=FOLDER, then bring that folder here and set the same variable."
            ) from None


def is_whole(path: Path) -> bool:
    """Tell whether a file is as long as its own contents say. A full disk or an interrupted copy can cut one short."""
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            safetensors_file.tensors_in(path)
    except ValueError:
        return False
    return True


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def _folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in MODEL_SUFFIXES and not path.name.startswith("."):
            with path.open("rb") as file:
                digest.update(bytes(path.relative_to(folder)) + hashlib.file_digest(file, "sha256").digest())
    return DIGEST_PREFIX + digest.hexdigest()
