package dev.tandem.storage.hadoop;

import dev.tandem.storage.io.Location;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;
import org.apache.hadoop.fs.FSDataInputStream;

/** A read-only channel on a Hadoop file. It supports only heap buffers. */
final class HadoopReadChannel implements SeekableByteChannel {
  private final FSDataInputStream in;
  private final Location file;
  private boolean open = true;

  HadoopReadChannel(FSDataInputStream in, Location file) {
    this.in = in;
    this.file = file;
  }

  @Override
  public int read(ByteBuffer destination) throws IOException {
    @SuppressWarnings("ByteBufferBackingArray") // The index includes arrayOffset().
    int byteCount =
        in.read(
            destination.array(),
            destination.arrayOffset() + destination.position(),
            destination.remaining());
    destination.position(destination.position() + Math.max(0, byteCount));
    return byteCount;
  }

  @Override
  public long position() throws IOException {
    return in.getPos();
  }

  @Override
  public SeekableByteChannel position(long newPosition) throws IOException {
    in.seek(newPosition);
    return this;
  }

  @Override
  public long size() throws IOException {
    return file.getSize();
  }

  @Override
  public int write(ByteBuffer source) {
    throw new NonWritableChannelException();
  }

  @Override
  public SeekableByteChannel truncate(long size) {
    throw new NonWritableChannelException();
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public void close() throws IOException {
    open = false;
    in.close();
  }
}
