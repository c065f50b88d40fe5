"""Figures quoted from the two papers. Nothing here was computed by this project."""

CASALE = "Casale, Russo and Serrano, Speech Communication 49, 2007, on SUSAS"
SEDAAGHI = "Sedaaghi, Kotropoulos and Ververidis, 2007, on the Danish Emotional Speech corpus (DES)"

# The system whose confusions each of the papers' tables shows.
PAPER_TABLES = {
    "2": "hmm-mfcc",
    "3": "hmm-pitch",
    "4": "hmm-teo",
    "5": "hmm-ga-static",
    "6": "hmm-ga",
    "II": "bayes-sffs",
    "III": "bayes-ga-sffs",
}
SUSAS_LABELS = ["neutral", "angry", "loud", "lombard"]
DES_LABELS = ["angry", "happy", "neutral", "sad", "surprised"]

# Percent of each true label (rows) that was given each label (columns).
CONFUSIONS: dict[str, list[list[float]]] = {
    "2": [
        [78.3, 7.66, 9.6, 4.44],
        [20.3, 46.86, 21.36, 11.48],
        [20.84, 31.0, 33.32, 14.84],
        [29.9, 20.63, 29.74, 19.73],
    ],
    "3": [
        [53.24, 1.8, 3.6, 41.36],
        [14.73, 41.15, 18.37, 25.75],
        [13.1, 33.65, 34.35, 18.9],
        [8.42, 6.9, 7.27, 77.41],
    ],
    "4": [
        [73.55, 4.32, 2.1, 20.03],
        [7.4, 62.24, 14.81, 15.55],
        [0.74, 36.03, 35.23, 28.0],
        [15.55, 8.91, 8.15, 67.39],
    ],
    "5": [
        [81.71, 6.62, 3.31, 8.36],
        [6.8, 65.6, 14.55, 13.05],
        [3.7, 29.6, 51.6, 15.1],
        [8.89, 16.83, 9.08, 65.2],
    ],
    "6": [
        [100.0, 0.0, 0.0, 0.0],
        [9.04, 75.4, 3.04, 12.52],
        [10.3, 0.0, 64.62, 25.08],
        [0.0, 3.78, 5.27, 90.95],
    ],
    "I": [
        [75.1, 4.5, 10.2, 1.7, 8.5],
        [3.8, 56.4, 8.3, 1.7, 29.8],
        [4.8, 0.1, 60.8, 31.7, 2.6],
        [0.3, 0.1, 12.6, 85.2, 1.8],
        [1.3, 28.7, 10.0, 1.0, 59.1],
    ],
    "II": [
        [41.65, 19.28, 16.2, 11.05, 11.82],
        [19.24, 32.19, 18.29, 11.04, 19.24],
        [7.28, 5.88, 47.63, 31.09, 8.12],
        [2.03, 1.52, 18.32, 72.79, 5.34],
        [22.28, 14.4, 7.33, 14.94, 41.05],
    ],
    "III": [
        [44.4, 17.43, 14.39, 10.09, 13.69],
        [18.86, 37.73, 11.79, 12.34, 19.28],
        [4.79, 5.75, 47.81, 36.17, 5.48],
        [2.4, 2.4, 19.63, 71.57, 4.0],
        [14.62, 18.9, 10.76, 12.69, 43.03],
    ],
}

# Table 1 of the first paper: the indices of static components, differences and second differences.
COMPONENTS = {
    "ac": ("1", "15", ""),
    "f0": ("1", "", "1"),
    "formant": ("1 2 3 4", "2 4", "2 4"),
    "lar": ("3", "", "4"),
    "log_energy": ("1", "1", ""),
    "lpc": ("", "", "2"),
    "lpcc": ("3 4 5 7 15", "", "13"),
    "lsf": ("1 5 12", "", "1"),
    "mfcc": ("9", "", ""),
    "parcor": ("1 2 3 4 6 9 11", "", "1 11"),
    "rceps": ("1 2 8", "", ""),
    "teo": ("1 3 7 11", "", "8 12 16"),
    "lp_error": ("1", "", ""),
    "zcr": ("", "", ""),
}


def source(table: str) -> tuple[str, list[str]]:
    """Return the citation and the labels of one of `CONFUSIONS`."""
    return (CASALE, SUSAS_LABELS) if table.isdigit() else (SEDAAGHI, DES_LABELS)
