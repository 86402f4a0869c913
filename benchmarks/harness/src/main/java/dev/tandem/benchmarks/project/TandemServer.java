package dev.tandem.benchmarks.project;

import dev.tandem.benchmarks.lookup.ApiClient;
import dev.tandem.benchmarks.lookup.HttpLoad;
import dev.tandem.benchmarks.process.Cost;
import dev.tandem.benchmarks.process.Program;
import dev.tandem.benchmarks.process.ServiceProcess;
import dev.tandem.benchmarks.workload.FeatureViewSpec;
import dev.tandem.benchmarks.workload.Query;
import dev.tandem.benchmarks.workload.Values;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Gatherers;

/** A running {@code tandem up}. */
public record TandemServer(
    ProjectDirectory projectDirectory, ServiceProcess service, ApiClient client)
    implements AutoCloseable {
  public static final int CONNECTIONS = 32;
  public static final int DISTINCT_REQUESTS = 100_000;
  public static final double SECONDS = 6;
  public static final Pattern URL = Pattern.compile("http://127\\.0\\.0\\.1:\\d+");

  private static final int FIRST_PORT = 27_070;

  /**
   * Starts the server with the schedule disabled. The workload's timestamps are in the past, and a
   * batch view as of the current time could not serve lookups at those timestamps.
   */
  public static TandemServer start(ProjectDirectory projectDirectory) throws Exception {
    ServiceProcess service =
        projectDirectory.createCommand("up", "--port", findFreePort(), "--no-schedule").start();
    try {
      return new TandemServer(
          projectDirectory, service, new ApiClient(service.awaitLine(URL).group()));
    } catch (RuntimeException e) {
      service.close();
      throw e;
    }
  }

  /**
   * Sends the next {@code days} days of events and verifies lookups. Returns the cost per event,
   * including the sender's CPU time.
   */
  public Cost sendDays(int days) throws Exception {
    long previousEventCount = projectDirectory.getEventCount();
    Program send =
        projectDirectory.createCommand("send", "--wait", projectDirectory.advanceDays(days));
    Cost before = service.sampleUsage();
    Cost sender = send.run();
    Cost used = service.sampleUsage().subtract(before).addCpuOf(sender);
    verifyLookups();
    return used.divideBy(projectDirectory.getEventCount() - previousEventCount);
  }

  /** Compares lookups with the reference. */
  public void verifyLookups() throws IOException {
    List<Query> queries = createQueries(ProjectDirectory.SAMPLE_SIZE);
    Values.requireEqual(
        "lookups",
        projectDirectory.computeExpected(projectDirectory.views, queries),
        client.fetchValues(projectDirectory.views, queries));
  }

  public List<Query> createQueries(int count) {
    return projectDirectory.inputs.workload().generateLookups(projectDirectory.getNextDay(), count);
  }

  /** Creates a load in which each request reads every feature of one key. */
  public HttpLoad createSingleLookupLoad() throws IOException {
    List<FeatureViewSpec> views = projectDirectory.views;
    return new HttpLoad(
        projectDirectory.programs,
        CONNECTIONS,
        createQueries(DISTINCT_REQUESTS / views.size()).stream()
            .map(query ->
                views.size() == 1
                    ? ApiClient.Request.createGet(views.getFirst(), query)
                    : ApiClient.Request.createPost(views, List.of(query)))
            .toList());
  }

  /** Creates a load of multi-row requests, with two connections per core to saturate the CPU. */
  public HttpLoad createBulkLookupLoad(List<FeatureViewSpec> views, int rows) throws IOException {
    return new HttpLoad(
        projectDirectory.programs,
        2 * Runtime.getRuntime().availableProcessors(),
        createQueries(50 * rows).stream()
            .gather(Gatherers.windowFixed(rows))
            .map(chunk -> ApiClient.Request.createPost(views, chunk))
            .toList());
  }

  public HttpLoad.Result measureLoad(HttpLoad load, double seconds) throws Exception {
    return load.measure(service, client, seconds);
  }

  @Override
  public void close() {
    service.close();
  }

  /**
   * Finds a free port below the ephemeral range, so that no outgoing connection can take it before
   * the server binds it.
   */
  public static int findFreePort() throws IOException {
    for (int port = FIRST_PORT; ; port++) {
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (BindException e) {
        if (port == FIRST_PORT + 100) {
          throw e;
        }
      }
    }
  }
}
