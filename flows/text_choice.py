"""How each system of a recipe reads text: what `tokenizer: auto` and a saved model come to."""

from collections.abc import Mapping

from s2s.flows.recipe import Recipe
from s2s.flows.recipe_data import Vocab
from s2s.flows.system_kinds import KINDS, ScoredPhrasesSettings
from s2s.s2s_models.settings import MODELS
from s2s.tasks.text.answers import PassageSettings
from s2s.tasks.text.reader import TextSettings, TokenizerName

_USUAL_PIECES = 8000  # a vocabulary that is held below this is meant for whole words
_USUAL_MIN_COUNT = 2


class TextChoice:
    def __init__(self, recipe: Recipe, has_tokens: bool, saved: Mapping[str, TextSettings]) -> None:
        """`has_tokens` says whether any file is tokenized already.

        `saved` is how the models read that systems continue. The first decides whatever the recipe
        leaves open.
        """
        self._recipe, data = recipe, recipe.sections.data
        self._tokenizer = None if data.tokenizer == "auto" else data.tokenizer
        self._lowercase, self._mask_digits = data.lowercase, data.mask_digits
        if model := next(iter(saved.values()), None):
            given = data.model_fields_set
            self._tokenizer = self._tokenizer or model.tokenizer
            self._lowercase = data.lowercase if "lowercase" in given else model.lowercase
            self._mask_digits = data.mask_digits if "mask_digits" in given else model.mask_digits
        elif has_tokens:  # raw text must then be cut as those files were
            self._tokenizer = self._tokenizer or ("spacy" if data.passage else "moses")

    def of_references(self) -> TextSettings:
        data = self._recipe.sections.data
        text = TextSettings(
            languages=data.languages,
            tokenizer=self._tokenizer or "words",
            lowercase=self._lowercase,
            passage=data.passage and PassageSettings(level=data.passage, max_length=1),
        )
        return text.for_scoring().model_copy(update={"passage": None})

    def of_system(self, name: str) -> TextSettings:
        own, tokenizer = self._recipe.systems[name].data, self._tokenizer
        if (
            tokenizer == "sentencepiece"
            and not KINDS[self._recipe.systems[name].model.model].searches
        ):
            tokenizer = None  # they are a saved model's, and this system needs whole words
        return TextSettings(
            languages=self._recipe.sections.data.languages,
            tokenizer=tokenizer or self._automatic(name),
            lowercase=self._lowercase,
            passage=own.passage and PassageSettings(level=own.passage, max_length=own.max_length),
            cut_source=own.cut_source,
            mask_digits=self._mask_digits,
        )

    def _automatic(self, name: str) -> TokenizerName:
        """A network reads subwords, unless it copies words or a setting is about whole ones."""
        system = self._recipe.systems[name]
        if base := next(iter(system.builds_on), None) or system.data.phrases_of:
            return self._automatic(base)
        if system.data.passage:
            return "words"
        if not KINDS[system.model.model].searches:
            return "moses"  # their rules are for its tokens, and they keep no punctuation
        is_of_words = (
            self._lowercase
            or self._mask_digits
            or system.model.model not in MODELS
            or system.model.ONE_VOCABULARY
            or self._scores_phrases(name)
            or system.data.cut_source
            or self._limits_words(system.data.vocab)
        )
        return "words" if is_of_words else "sentencepiece"

    def _scores_phrases(self, name: str) -> bool:
        models = (system.model for system in self._recipe.systems.values())
        return any(
            isinstance(model, ScoredPhrasesSettings) and model.by == name for model in models
        )

    def _limits_words(self, vocab: Vocab) -> bool:
        smallest = min(vocab.size, vocab.target_size or vocab.size)
        pieces = self._recipe.sections.data.pieces or _USUAL_PIECES
        return bool(vocab.vectors) or smallest < pieces or vocab.min_count > _USUAL_MIN_COUNT
