/** File I/O and locks on Hadoop file systems such as HDFS and S3A, with lease-based fencing. */
@NullMarked
package dev.tandem.storage.hadoop;

import org.jspecify.annotations.NullMarked;
