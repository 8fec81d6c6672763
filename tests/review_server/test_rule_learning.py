from reviewed_runs import PROPBANK, apply_edits, build_run

from rolecast.annotations.edits import Reject, Rename
from rolecast.review_server.session import ReviewSession, Undo


def test_stepwise_learning_after_each_edit_equals_learning_in_a_new_session(tmp_path):
    session, rule_counts = ReviewSession(build_run(tmp_path, [PROPBANK[1]] * 3)), []
    for pair_index, edit in ((1, Rename((0, 0), "ARG1")), (0, Rename((0, 0), "ARG1")), (1, Reject()), (1, Undo())):
        session.rule_learning.advance_learning(0)  # The edit then interrupts an unfinished pass.
        apply_edits(session, pair_index, edit)
        assert not session.rule_learning.advance_learning(0)
        while not session.rule_learning.advance_learning(0, resume=True):
            pass
        rules = session.rule_learning.get_last_learner().learn_rules()
        assert rules == ReviewSession(session.run).get_rule_learner().learn_rules()
        rule_counts.append(len(rules))
    assert rule_counts == [0, 1, 0, 1]
