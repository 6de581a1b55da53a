from model.events import stream_order, to_datetime
from monitor.demo.loans import simulate


def test_a_seed_decides_everything():
    assert simulate(50) == simulate(50) != simulate(50, seed=1)


def test_staff_work_in_office_hours_and_time_runs_forwards():
    traces = simulate(300)
    for trace in traces:
        assert trace.events == sorted(trace.events, key=lambda event: event.time)
    moments = [to_datetime(e.time) for _, e, _ in stream_order(traces) if "clerk" in e.resource]
    assert {moment.hour for moment in moments} == set(range(9, 17))
    assert {moment.weekday() for moment in moments} == set(range(5))


def test_the_change_brings_new_activities_and_a_new_route():
    def steps(traces):
        return {
            (one.activity, other.activity)
            for trace in traces
            for one, other in zip(trace.events, trace.events[1:], strict=False)
        }

    traces = simulate(600, change_at=300)
    before, after = steps(traces[:300]), steps(traces[300:])
    assert ("Receive documents", "Check documents") in before & after
    assert ("Check credit", "Verify identity") in after - before
    assert ("Accept offer", "Send contract") in before - after
