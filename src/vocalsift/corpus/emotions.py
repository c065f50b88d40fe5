"""The spellings of emotions that corpora use, and the one name that each gets here."""

_SPELLINGS = {
    "angry": "anger ang",
    "bored": "boredom",
    "calm": "",
    "disgusted": "disgust dis",
    "fearful": "fear fea anxiety anxious",
    "happy": "happiness hap joy",
    "neutral": "neu",
    "sad": "sadness",
    "surprised": "surprise ps pleasant_surprise pleasant_surprised",
    "loud": "",
    "lombard": "",
}
EMOTIONS = {spelling: name for name, others in _SPELLINGS.items() for spelling in [name, *others.split()]}
