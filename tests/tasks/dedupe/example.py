from itertools import combinations

from examples import TaskExample

from askless import SameEntity
from askless.evaluation.samples import firms

RECORDS, ENTITIES = firms(90)
EXAMPLE = TaskExample(
    task_name="dedupe",
    items=RECORDS,
    options={},
    get_true_answer=lambda question: ENTITIES[question.left] == ENTITIES[question.right],
    candidate_answers=[
        (SameEntity(*pair), is_same)
        for pair in combinations(range(4), 2)
        for is_same in (True, False)
    ],
)
