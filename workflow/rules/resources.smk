"""What a job asks of the machine, which follows the corpus."""

from vocalsift.base.parallel import available_cores

MOST_THREADS = 8
# Below this many minutes of audio, the many jobs of a report do better side by side than each on all cores.
SMALL_CORPUS_MINUTES = 120
MANY_JOBS = 40


class Needs:
    @property
    def corpus(self):
        return this_run.plan.study.corpus

    def threads(self, wildcards):
        is_one_of_many = len(this_run.jobs) >= MANY_JOBS and self.corpus.minutes < SMALL_CORPUS_MINUTES
        return 1 if is_one_of_many and wildcards.get("set") != "embedding" else MOST_THREADS

    def shard_threads(self, wildcards):
        """Threads wait for each other's Python code, so the cores are shared out among the shards first."""
        # Each job would load an encoder of its own, and other voices are found in one job.
        if wildcards.get("set") == "embedding" or wildcards.get("name") == "voices":
            return self.threads(wildcards)
        return min(self.threads(wildcards), max(1, available_cores() // len(this_run.plan.study.shards)))

    def gpus(self, wildcards):
        if wildcards.set != "embedding":
            return 0
        features = this_run.step(Path(VECTORS.format(**wildcards)))
        return int(features.feature_set.settings.encoder.device == "cuda")

    def extraction_mb(self, wildcards):
        """Extraction streams, so only the corpus's table and a pretrained encoder add to it."""
        return (2500 if wildcards.get("set") == "embedding" else 800) + len(self.corpus.table) // 200

    def fitting_mb(self, wildcards, input):
        """Features are kept in memory up to a bound, and streamed beyond it. An encoder's thousands need more."""
        encoder = 2300 if any("/embedding/" in file for file in input) else 0
        return 700 + encoder + min(round(3 * self.corpus.minutes), 2000) + len(self.corpus.table) // 200

    def minutes(self, wildcards):
        return 20 + round(self.corpus.minutes / 5)

    def feature_table_mb(self, wildcards):
        """The whole table is in memory, with up to some ten thousand values in a row."""
        return 800 + len(self.corpus.table) // 5


needs = Needs()
