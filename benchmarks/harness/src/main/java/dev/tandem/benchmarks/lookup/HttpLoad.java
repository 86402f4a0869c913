package dev.tandem.benchmarks.lookup;

import static java.util.Objects.requireNonNull;

import dev.tandem.benchmarks.lookup.ApiClient.Request;
import dev.tandem.benchmarks.process.CheckedRunnable;
import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.process.ProgramFactory;
import dev.tandem.benchmarks.process.ServiceProcess;
import dev.tandem.benchmarks.report.Measurement;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Closed-loop HTTP load: wrk cycles through a list of requests, and each connection sends the next
 * one as soon as it has a response.
 */
public final class HttpLoad {
  private static final Pattern RESULT = Pattern.compile("^result (\\d+) (\\d+) (\\d+) (\\d+)");

  /** The server's cost per request, and the p99 latency in seconds. */
  public record Result(Cost costPerRequest, double p99) {
    public Measurement toRateFigure() {
      return Measurement.ofRate(costPerRequest, "requests");
    }
  }

  private final ProgramFactory programs;
  private final int connections;
  private final Path script;
  private final Path calls;

  public HttpLoad(ProgramFactory programs, int connections, List<Request> calls)
      throws IOException {
    this.programs = programs;
    this.connections = connections;
    Path directory = programs.createDirectory("load");
    this.calls =
        Files.write(
            directory.resolve("calls.tsv"),
            calls.stream().map(call -> call.path() + "\t" + call.body()).toList());
    script = directory.resolve("calls.lua");
    try (InputStream source = requireNonNull(HttpLoad.class.getResourceAsStream("calls.lua"))) {
      Files.copy(source, script);
    }
  }

  /** Measures for {@code seconds} (scaled), after a warm-up twice as long. */
  public Result measure(ServiceProcess server, ApiClient client, double seconds) throws Exception {
    CheckedRunnable waiting = () -> Thread.sleep(programs.scaleDuration(seconds).plusMillis(100));
    measureDuring(server, client, () -> Thread.sleep(programs.scaleDuration(2 * seconds)));
    return measureDuring(server, client, waiting);
  }

  public Result measureDuring(ServiceProcess server, ApiClient client, CheckedRunnable action)
      throws Exception {
    Cost before = server.sampleUsage();
    try (ServiceProcess wrk =
        programs
            .createCommand(
                "wrk",
                Map.of(),
                List.of("wrk", "--threads=1", "--duration=30m", "--timeout=60s"),
                "--connections=" + connections,
                "--script=" + script,
                client.url(),
                "--",
                calls)
            .start()) {
      wrk.awaitLine(Pattern.compile("^ready"));
      action.run();
      wrk.interrupt();
      MatchResult result = wrk.awaitLine(RESULT);
      Cost used = server.sampleUsage().subtract(before);
      long requests = Long.parseLong(result.group(1));
      if (requests == 0 || !result.group(4).equals("0")) {
        throw new IllegalStateException(
            requests + " requests were answered, and " + result.group(4) + " failed");
      }
      return new Result(
          new Cost(Long.parseLong(result.group(2)) / 1e6, used.cpu(), used.memory())
              .divideBy(requests),
          Long.parseLong(result.group(3)) / 1e6);
    }
  }
}
