package dev.tandem.integration;

import static org.awaitility.Awaitility.await;

import dev.tandem.storage.hadoop.HadoopLocations;
import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.file.Path;
import java.security.Security;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;

/** An HDFS NameNode and DataNode on the loopback interface. */
record HdfsCluster(NameNode nameNode, DataNode dataNode) implements AutoCloseable {
  static HdfsCluster start(Path directory) throws IOException {
    Configuration settings = new Configuration();
    settings.set("fs.defaultFS", "hdfs://127.0.0.1:" + ChildProcess.findFreePort());
    settings.set("hadoop.tmp.dir", directory.toString());
    settings.set("dfs.datanode.hostname", "127.0.0.1");
    Stream.of(
            "namenode.http-address",
            "datanode.address",
            "datanode.ipc.address",
            "datanode.http.address")
        .forEach(name -> settings.set("dfs." + name, "127.0.0.1:0"));
    org.apache.hadoop.metrics2.lib.DefaultMetricsSystem.setMiniClusterMode(true);
    NameNode.format(settings);
    NameNode nameNode = NameNode.createNameNode(new String[0], settings);
    HdfsCluster hdfs = new HdfsCluster(nameNode, DataNode.createDataNode(new String[0], settings));
    await()
        .atMost(ChildProcess.TIMEOUT)
        .until(() -> hdfs.dataNode.isDatanodeFullyStarted() && !nameNode.isInSafeMode());
    // Hadoop's RPC server registers a JVM-wide SASL PLAIN provider, which would reject the
    // credentials of every embedded Kafka broker in later tests.
    Security.removeProvider("SaslPlainServer");
    return hdfs;
  }

  String getUri(String path) {
    return "hdfs://127.0.0.1:" + nameNode.getNameNodeAddress().getPort() + "/" + path;
  }

  Location getLocation(String path) {
    return HadoopLocations.parse(getUri(path), Map.of());
  }

  @Override
  public void close() {
    dataNode.shutdown();
    nameNode.stop();
  }
}
