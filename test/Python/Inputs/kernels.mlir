// What the Python tests launch and call.

!floats = memref<?xf32>
!strided = memref<?x?xi32, strided<[?, ?], offset: ?>>

gpu.module @kernels {
  gpu.func @add(%a: !floats, %b: !floats, %sum: !floats) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %n = memref.dim %sum, %c0 : !floats
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %x = memref.load %a[%i] : !floats
      %y = memref.load %b[%i] : !floats
      %z = arith.addf %x, %y : f32
      memref.store %z, %sum[%i] : !floats
    }
    gpu.return
  }

  // A block for each element.
  gpu.func @copy(%from: !strided, %to: !strided) kernel {
    %i = gpu.block_id x
    %j = gpu.block_id y
    %value = memref.load %from[%i, %j] : !strided
    memref.store %value, %to[%i, %j] : !strided
    gpu.return
  }

  // Gives 4 if both arguments are the same memory.
  gpu.func @alias(%first: memref<i32>, %second: memref<i32>) kernel {
    %two = arith.constant 2 : i32
    memref.store %two, %first[] : memref<i32>
    %seen = memref.load %second[] : memref<i32>
    %twice = arith.addi %seen, %seen : i32
    memref.store %twice, %first[] : memref<i32>
    gpu.return
  }

  gpu.func @fixed(%x: memref<2x3xi16, strided<[4, 1], offset: 5>>) kernel {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %value = arith.constant 77 : i16
    memref.store %value, %x[%c1, %c2] : memref<2x3xi16, strided<[4, 1], offset: 5>>
    gpu.return
  }

  gpu.func @scalars(%flag: i1, %byte: i8, %long: i64, %index: index, %half: f16,
                    %brain: bf16, %float: f32, %double: f64, %vector: vector<4xi32>,
                    %pair: !llvm.ptr {llvm.byval = !llvm.struct<(i32, i32)>},
                    %integers: memref<6xi64>, %floats: memref<4xf64>) kernel {
    %c0 = arith.constant 0 : index
    %0 = arith.extui %flag : i1 to i64
    %1 = arith.extsi %byte : i8 to i64
    %2 = arith.index_cast %index : index to i64
    %last = vector.extract %vector[3] : i32 from vector<4xi32>
    %3 = arith.extsi %last : i32 to i64
    %both = llvm.load %pair : !llvm.ptr -> !llvm.struct<(i32, i32)>
    %second = llvm.extractvalue %both[1] : !llvm.struct<(i32, i32)>
    %4 = arith.extsi %second : i32 to i64
    %i = vector.from_elements %0, %1, %long, %2, %3, %4 : vector<6xi64>
    vector.store %i, %integers[%c0] : memref<6xi64>, vector<6xi64>
    %5 = arith.extf %half : f16 to f64
    %6 = arith.extf %brain : bf16 to f64
    %7 = arith.extf %float : f32 to f64
    %f = vector.from_elements %5, %6, %7, %double : vector<4xf64>
    vector.store %f, %floats[%c0] : memref<4xf64>, vector<4xf64>
    gpu.return
  }

  gpu.func @poke(%address: !llvm.ptr, %value: i32) kernel {
    llvm.store %value, %address : i32, !llvm.ptr
    gpu.return
  }

  gpu.func @sizes(%sizes: memref<9xindex>) kernel {
    %c0 = arith.constant 0 : index
    %0 = gpu.grid_dim x
    %1 = gpu.grid_dim y
    %2 = gpu.grid_dim z
    %3 = gpu.block_dim x
    %4 = gpu.block_dim y
    %5 = gpu.block_dim z
    %6 = gpu.cluster_dim_blocks x
    %7 = gpu.cluster_dim_blocks y
    %8 = gpu.cluster_dim_blocks z
    %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8 : vector<9xindex>
    vector.store %all, %sizes[%c0] : memref<9xindex>, vector<9xindex>
    gpu.return
  }

  // Each block takes the next one's value, in place.
  gpu.func @rotate_grid(%x: !floats) kernel {
    %i = gpu.block_id x
    %n = gpu.grid_dim x
    %c1 = arith.constant 1 : index
    %after = arith.addi %i, %c1 : index
    %next = arith.remui %after, %n : index
    %value = memref.load %x[%next] : !floats
    gpu_launch.barrier grid
    memref.store %value, %x[%i] : !floats
    gpu.return
  }

  // The same, within clusters of four.
  gpu.func @rotate_clusters(%x: !floats) kernel
      attributes {known_cluster_size = array<i32: 4, 1, 1>} {
    %i = gpu.block_id x
    %next = affine.apply affine_map<()[i] -> (i - i mod 4 + (i + 1) mod 4)>()[%i]
    %value = memref.load %x[%next] : !floats
    gpu_launch.barrier cluster
    memref.store %value, %x[%i] : !floats
    gpu.return
  }

  gpu.func @check(%x: !floats) kernel {
    %i = gpu.global_id x
    %zero = arith.constant 0.0 : f32
    %value = memref.load %x[%i] : !floats
    %ok = arith.cmpf oge, %value, %zero : f32
    cf.assert %ok, "negative" loc("user.py":12:5)
    memref.store %zero, %x[%i] : !floats
    gpu.return
  }

  // Takes a time in proportion to %steps.
  gpu.func @spin(%x: memref<i32>, %steps: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %one = arith.constant 1 : i32
    scf.for %i = %c0 to %steps step %c1 {
      memref.atomic_rmw addi %one, %x[] : (i32, memref<i32>) -> i32
    }
    gpu.return
  }
}

func.func @add_on_device(%a: !floats, %b: !floats, %sum: !floats) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %sum, %c0 : !floats
  %done = gpu_launch.kernel async @kernels::@add items(%n) block(auto)
      args(%a : !floats, %b : !floats, %sum : !floats)
  return
}

func.func @double_on_host(%x: !floats) -> index {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : !floats
  affine.for %i = 0 to %n {
    %old = memref.load %x[%i] : !floats
    %new = arith.addf %old, %old : f32
    memref.store %new, %x[%i] : !floats
  }
  return %n : index
}

// The selects hide from the compiler that %host is read here, and %device by a
// kernel.
func.func @obscure(%host: !floats, %device: !floats, %flag: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %x = arith.select %flag, %host, %device : !floats
  %y = arith.select %flag, %device, %host : !floats
  gpu_launch.kernel @kernels::@add grid(1) block(1)
      args(%y : !floats, %y : !floats, %y : !floats)
  %first = memref.load %x[%c0] : !floats
  return %first : f32
}

func.func @double_in_turn(%a: !floats, %b: !floats, %rounds: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : !floats
  %last:2 = scf.for %i = %c0 to %rounds step %c1
      iter_args(%x = %a, %y = %b) -> (!floats, !floats) {
    gpu_launch.kernel @kernels::@add items(%n) block(auto)
        args(%x : !floats, %x : !floats, %y : !floats)
    scf.yield %y, %x : !floats, !floats
  }
  return
}

func.func @first_of_either(%a: !floats, %b: !floats, %flag: i1) -> f32 {
  cf.cond_br %flag, ^read(%a : !floats), ^read(%b : !floats)
^read(%x: !floats):
  %first = affine.load %x[0] : !floats
  return %first : f32
}

func.func @peek(%address: !llvm.ptr) -> f32 {
  %value = llvm.load %address : !llvm.ptr -> f32
  return %value : f32
}

func.func @transfer(%from: !floats, %to: !floats) {
  gpu.memcpy %to, %from : !floats, !floats
  return
}

func.func @nibbles(%x: memref<?xi4>) {
  return
}

func.func @echo(%a: i1, %b: i8, %c: ui64, %d: f16, %e: bf16, %f: f32, %g: f64)
    -> (i1, i8, ui64, f16, bf16, f32, f64) {
  return %a, %b, %c, %d, %e, %f, %g : i1, i8, ui64, f16, bf16, f32, f64
}

func.func @require(%ok: i1) {
  cf.assert %ok, "required" loc("user.py":3:1)
  return
}

func.func @same(%x: !floats) -> !floats {
  return %x : !floats
}

func.func @spin_and_wait(%steps: index) {
  %x = gpu.alloc() : memref<i32>
  gpu_launch.kernel @kernels::@spin grid(1) block(1)
      args(%x : memref<i32>, %steps : index)
  gpu.dealloc %x : memref<i32>
  return
}
